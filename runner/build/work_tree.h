#pragma once

#include "instrument/records/session.h"
#include "runner/settings.h"

namespace flakecov {

// The work tree without what builds and tests have left in it. A project need not ignore its own products: they are no
// edits, and the manifest compares them as it does the files of the build folder.
class WorkTree {
 public:
  WorkTree(const Settings& settings, const Repository& repository, fs::path cache_dir);

  ChangeSet changes_since(const std::string& commit);

  // Identifies the commit and the edits on top of it.
  std::string describe_sources();
  // Identifies which files there are, and what is committed of those that no compiler reads.
  std::string describe_surroundings(const ChangeSet& edits) const;

  // Untracked files that were not there at the first call of changes_since() are taken for products from now on.
  void adopt_new_files() { adopts_ = true; }
  void add_products(const std::set<std::string>& paths);

  // Absolute paths of the products and of the ignored files, but for large ignored folders and other builds.
  std::set<std::string> untracked_files() const;
  const std::set<std::string>& products() const { return products_; }

 private:
  bool is_product(const ChangedFile& file);
  bool is_skipped(const fs::path& path) const;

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
