// What flakecov tells the wrapper about the change, through a folder inside the build folder.
#pragma once

#include "diffcov/repository.h"
#include "instrument/records/granularity.h"
#include "instrument/records/unit.h"

namespace flakecov {

inline constexpr const char* session_variable = "FLAKECOV_SESSION";
// Set where the trace is that of a build, and not of a test.
inline constexpr const char* watched_build_variable = "FLAKECOV_WATCHED_BUILD";

struct SessionFile {
  FileStatus status = FileStatus::modified;
  std::string base_hash;  // also the name of its copy under StateFolder::base_contents()
  std::string head_hash;
  std::string renamed_from;
  bool symlink = false;
};
FLAKECOV_RECORD(SessionFile, status, base_hash, head_hash, renamed_from, symlink)

struct Session {
  std::string root;
  std::string build_dir;
  std::string cache_dir;  // outlives the build folder
  std::string base;       // empty if there is none: units are then only recorded
  bool has_manifest = false;
  Granularity granularity = Granularity::hybrid;
  std::string change_id;                       // differs whenever the base or the change does
  std::map<std::string, SessionFile> changed;  // by absolute path
  std::set<std::string> seekers;               // unchanged files that ask whether an added or deleted file exists
  std::set<std::string> widely_read;           // the files that more than a few sources read at the base

  bool is_ours(const fs::path& path) const { return is_within(path, root) || is_within(path, build_dir); }
  // Relative to the root where that is possible.
  std::string display_path(const fs::path& path) const;
};
FLAKECOV_RECORD(Session, root, build_dir, cache_dir, base, has_manifest, granularity, change_id, changed, seekers,
                widely_read)

class StateFolder {
 public:
  explicit StateFolder(fs::path path) : path_(std::move(path)) {}

  const fs::path& path() const { return path_; }
  fs::path session() const { return path_ / "session"; }
  fs::path symbols() const { return path_ / "symbols"; }  // SymbolChanges between links
  fs::path slots() const { return path_ / "slots"; }      // one line for each slot in use
  fs::path shims() const { return path_ / "shims"; }      // the wrapper under the names of compilers
  fs::path compilers() const { return path_ / "compilers"; }
  fs::path units() const { return path_ / "units"; }
  fs::path links() const { return path_ / "links"; }
  fs::path precompiled() const { return path_ / "precompiled"; }  // exists once a header has been precompiled
  fs::path unfinished() const { return path_ / "unfinished"; }    // a file for each step under way, naming its outputs
  fs::path base_units() const { return path_ / "base-units"; }
  // The tables of this build and its base, by their hashes.
  fs::path fingerprints() const { return path_ / "fingerprints"; }
  // A SplitSections for each object that the user's own flags would have left less split, under its identity.
  fs::path split_objects() const { return path_ / "split-objects"; }
  fs::path object_changes() const { return path_ / "object-changes"; }
  fs::path base_fingerprints() const { return base_units() / "fingerprints"; }  // the hashes of all the base's tables
  fs::path base_contents() const { return path_ / "base-contents"; }

  fs::path unit(const std::string& output) const;  // a vector of UnitRecord, since a link may compile several
  fs::path link(const std::string& output) const;
  fs::path base_units_of(const std::string& source) const;  // a vector of Unit

 private:
  fs::path path_;
};

}  // namespace flakecov
