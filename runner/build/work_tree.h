#pragma once

#include <functional>

#include "instrument/records/session.h"
#include "runner/settings.h"

namespace flakecov {

struct TreeState {
  std::string commit;
  std::map<std::string, std::string> edits;  // hashes, by absolute path
  std::string moves;                         // changes whenever HEAD is moved, even if it is moved back
};
FLAKECOV_RECORD(TreeState, commit, edits, moves)

// Hashes that tell what kind of change lies between two builds.
struct TreeFiles {
  std::string names;         // which files there are, and what is committed of documents and hidden files
  std::string build_inputs;  // what is committed of the other files that no compiler reads
  std::string commit;        // empty if there are edits
  std::string makefiles;
};
FLAKECOV_RECORD(TreeFiles, names, build_inputs, commit, makefiles)

// The work tree without what builds and tests have left in it. A project need not ignore its own products: they are no
// edits, and the manifest compares them as it does the files of the build folder.
class WorkTree {
 public:
  WorkTree(const Settings& settings, const Repository& repository, fs::path cache_dir);

  ChangeSet changes_since(const std::string& commit);

  TreeState state();
  std::string head_moves() const;
  TreeFiles describe_files(const ChangeSet& edits) const;

  // Untracked files that were not there at the first call of changes_since() are taken for products from now on.
  void adopt_new_files() { adopts_ = true; }
  void add_products(const std::set<std::string>& paths);

  // The products, the ignored files and the folders that hold nothing tracked. A large ignored folder is left out
  // unless `is_built_in` says that the build writes there.
  std::set<std::string> untracked_paths(const std::function<bool(const fs::path&)>& is_built_in) const;
  const std::set<std::string>& products() const { return products_; }

 private:
  bool is_product(const ChangedFile& file);
  bool is_skipped(const fs::path& path) const;
  bool add_untracked_folders(const fs::path& folder, const std::set<fs::path>& ignored,
                             std::set<std::string>& paths) const;

  const Repository& repository_;
  const fs::path record_;
  std::vector<fs::path> skipped_;
  std::set<std::string> products_;
  std::set<std::string> users_files_;
  bool adopts_ = false;
};

// Fills in `changed` and `change_id`, and puts the base's contents where the pass finds them.
void describe_change(const ChangeSet& changes, const Repository& repository, const StateFolder& state,
                     Session& session);

}  // namespace flakecov
