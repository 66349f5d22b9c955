#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/files.h"

namespace flakecov {

enum class FileStatus { added, modified, deleted };

struct ChangedFile {
  std::string path;  // relative to the root; files inside submodules are listed one by one
  FileStatus status = FileStatus::modified;
  bool untracked = false;
  bool symlink = false;      // on either side
  std::string renamed_from;  // for an added file: the deleted one that it resembles, which is listed too
};

struct ChangeSet {
  std::vector<ChangedFile> files;
  // Submodules that moved and whose files cannot be compared, each with the command that fetches what is missing.
  std::vector<std::pair<std::string, std::string>> unreadable_submodules;
};

// A git work tree. Every failure is an Error that says how to mend it.
class Repository {
 public:
  // Opens the repository that holds `start`. Refuses a folder outside git, and a repository with no commits.
  explicit Repository(const fs::path& start);
  Repository(Repository&&) noexcept;
  ~Repository();

  const fs::path& root() const;  // a real path
  fs::path git_folder() const;   // of this work tree; a real path
  std::string head() const;
  std::string branch() const;  // empty when detached

  // The commit's full id. For one that was not fetched, the error gives the command that fetches it.
  std::string resolve(const std::string& revision) const;
  std::optional<std::string> try_resolve(const std::string& revision) const;

  // Visits `commit` (distance 0) and then its ancestors, nearest first and first parents first, until `visit` returns
  // false. In a shallow clone it ends at the oldest commit that is there.
  void walk_ancestors(const std::string& commit,
                      const std::function<bool(const std::string& ancestor, int distance)>& visit) const;
  bool is_shallow() const;

  // `commit` against the work tree: uncommitted and untracked files included, ignored ones not. Paths under `skipped`
  // (absolute) are left out. A file outside a sparse checkout counts as the index has it, so it can be listed as added
  // or modified and yet not be on disk.
  ChangeSet changes_since(const std::string& commit, const std::vector<fs::path>& skipped) const;

  // The file as a checkout of `commit` would write it (line endings converted; the target for a link). Enters
  // submodules. Empty if the commit has no such file.
  std::optional<std::string> contents_at(const std::string& commit, const std::string& path) const;

  // The id of each file's contents in `commit`, by its relative path. Enters submodules.
  std::map<std::string, std::string> files_at(const std::string& commit) const;

  // Whether the index (of the repository, or of the submodule that holds it) lists this relative path.
  bool is_tracked(const std::string& path) const;

  // Ignored files and folders, relative to the root. A wholly ignored folder is one entry that ends in '/'.
  std::vector<std::string> ignored_paths() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace flakecov
