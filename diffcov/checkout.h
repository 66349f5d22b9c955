// One repository: the outer one, or a submodule. This class hides the checkouts that libgit2 cannot read by itself
// (split and sparse indexes, partial clones, external filters), for which it asks the git program.
#pragma once

#include <sys/stat.h>

#include <map>

#include "diffcov/git.h"

namespace flakecov::git {

class Checkout {
 public:
  // Opens the repository that holds `start`.
  explicit Checkout(const fs::path& start);

  git_repository* handle() const { return repository_.get(); }
  const fs::path& root() const { return root_; }

  // Null if no repository is checked out at this relative path.
  Checkout* submodule(const std::string& path);
  // As submodule(), but it also finds the objects that git keeps of a submodule that was removed.
  Checkout* former_submodule(const std::string& path);

  // Null if it is not there. In a partial clone, a missing tree or blob is fetched as git would.
  ObjectHandle find(const git_oid& id, git_object_t type) const;
  // Throws if it is not there.
  ObjectHandle get(const git_oid& id, git_object_t type) const;
  // In a partial clone, fetches in one request the blobs that a comparison with `commit` needs.
  void prefetch(const git_oid& commit) const;

  // The blob as a checkout would write it at `path`.
  std::string checked_out(const git_oid& blob, uint32_t mode, const std::string& path) const;
  // The blob with line endings converted as the attribute files under `attributes_root` ask.
  std::string converted_under(const fs::path& attributes_root, const git_oid& blob, const std::string& path) const;

  // Reads the index again, here and in the submodules.
  void refresh();
  const git_index_entry* index_entry(const std::string& path) const;
  // Sorted by path.
  std::vector<const git_index_entry*> index_entries() const;

  bool is_ignored(const std::string& path, bool is_folder) const;

  // The mode that git would record for a file of the work tree.
  uint32_t mode_of(const std::string& path, const struct stat& status) const;
  // Whether a file of the work tree is a checkout of `blob`.
  bool holds(const std::string& path, const struct stat& status, const git_oid& blob) const;

 private:
  explicit Checkout(RepositoryHandle repository);
  void read_index();
  void read_index_through_git();
  bool has_external_filter(const std::string& path) const;
  bool is_untouched(const git_index_entry& entry, const struct stat& status) const;

  RepositoryHandle repository_;
  fs::path root_;
  IndexHandle index_;
  timespec index_time_{};
  bool partial_ = false;
  bool trusts_modes_ = true;
  bool has_symlinks_ = true;
  std::map<fs::path, std::unique_ptr<Checkout>> submodules_;
};

}  // namespace flakecov::git
