#include "diffcov/listing.h"

namespace flakecov::git {
namespace {

const git_tree* as_tree(const ObjectHandle& object) { return reinterpret_cast<const git_tree*>(object.get()); }

git_oid tree_of(const Checkout& checkout, const git_oid& commit) {
  return *git_commit_tree_id(reinterpret_cast<const git_commit*>(checkout.get(commit, GIT_OBJECT_COMMIT).get()));
}

// Null if the commit is missing, or if the submodule is still in use but not checked out.
Checkout* submodule_with(Checkout& checkout, const std::string& path, const git_oid& commit) {
  const git_index_entry* entry = checkout.index_entry(path);
  const bool in_use = entry != nullptr && entry->mode == GIT_FILEMODE_COMMIT;
  Checkout* inner = in_use ? checkout.submodule(path) : checkout.former_submodule(path);
  return inner != nullptr && inner->find(commit, GIT_OBJECT_COMMIT) ? inner : nullptr;
}

// `prefix` leads from the outer root to the checkout, and `folder` from there to the tree. Both are empty or end in
// '/'.
void list_tree(Checkout& checkout, const git_oid& id, const std::string& prefix, const std::string& folder,
               Listing& listing) {
  const ObjectHandle tree = checkout.get(id, GIT_OBJECT_TREE);
  for (size_t i = 0; i < git_tree_entrycount(as_tree(tree)); ++i) {
    const git_tree_entry* entry = git_tree_entry_byindex(as_tree(tree), i);
    const std::string path = folder + git_tree_entry_name(entry);
    const git_oid& target = *git_tree_entry_id(entry);
    const git_filemode_t mode = git_tree_entry_filemode(entry);
    if (mode == GIT_FILEMODE_TREE) {
      list_tree(checkout, target, prefix, path + "/", listing);
    } else if (mode != GIT_FILEMODE_COMMIT) {
      listing.files[prefix + path] = {&checkout, path, mode, target};
    } else if (Checkout* inner = submodule_with(checkout, path, target)) {
      list_tree(*inner, tree_of(*inner, target), prefix + path + "/", "", listing);
    } else {
      listing.closed_submodules[prefix + path] = target;
    }
  }
}

class WorkTreeWalk {
 public:
  WorkTreeWalk(const Listing& base, const std::set<std::string>& skipped) : skipped_(skipped) {
    for (const auto& [path, file] : base.files) mark_known(path);
  }

  void add_checkout(Checkout& checkout, const std::string& prefix) {
    const auto entries = checkout.index_entries();
    for (const git_index_entry* entry : entries) mark_known(prefix + entry->path);
    add_folder(checkout, prefix, "");
    for (const git_index_entry* entry : entries) {
      const std::string path = prefix + entry->path;
      if (entry->mode == GIT_FILEMODE_COMMIT) {
        if (checkout.submodule(entry->path) == nullptr) listing.closed_submodules[path] = entry->id;
      } else if ((entry->flags_extended & GIT_INDEX_ENTRY_SKIP_WORKTREE) != 0) {
        listing.files.try_emplace(path, ListedFile{&checkout, entry->path, entry->mode, entry->id});
      }
    }
  }

  Listing listing;

 private:
  void mark_known(std::string path) {
    while (known_.insert(path).second && contains(path, "/")) path.erase(path.rfind('/'));
  }

  void add_folder(Checkout& checkout, const std::string& prefix, const std::string& folder) {
    std::error_code unreadable;
    for (const auto& item : fs::directory_iterator(checkout.root() / folder, unreadable)) {
      const std::string path = folder + item.path().filename().string();
      struct stat status{};
      if (item.path().filename() == ".git" || skipped_.contains(prefix + path)) continue;
      if (lstat(item.path().c_str(), &status) != 0) continue;
      const bool is_folder = S_ISDIR(status.st_mode);
      if (!known_.contains(prefix + path) && checkout.is_ignored(path, is_folder)) {
        listing.ignored.push_back(prefix + path + (is_folder ? "/" : ""));
      } else if (is_folder) {
        add_subfolder(checkout, prefix, path);
      } else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
        listing.files[prefix + path] = {&checkout, path, checkout.mode_of(path, status), {}, status};
      }
    }
  }

  void add_subfolder(Checkout& checkout, const std::string& prefix, const std::string& path) {
    if (Checkout* inner = checkout.submodule(path)) {
      add_checkout(*inner, prefix + path + "/");
    } else {
      add_folder(checkout, prefix, path + "/");
    }
  }

  const std::set<std::string>& skipped_;
  std::set<std::string> known_;  // the files of the base and of the indexes, and the folders that hold them
};

}  // namespace

Listing list_commit(Checkout& checkout, const git_oid& commit) {
  Listing listing;
  list_tree(checkout, tree_of(checkout, commit), "", "", listing);
  return listing;
}

Listing list_work_tree(Checkout& checkout, const Listing& base, const std::set<std::string>& skipped) {
  WorkTreeWalk walk(base, skipped);
  walk.add_checkout(checkout, "");
  return std::move(walk.listing);
}

std::optional<ListedFile> find_in_commit(Checkout& checkout, const git_oid& commit, const std::string& path) {
  git_oid id = tree_of(checkout, commit);
  for (size_t start = 0;;) {
    const size_t end = path.find('/', start);
    const ObjectHandle tree = checkout.get(id, GIT_OBJECT_TREE);
    const git_tree_entry* entry = git_tree_entry_byname(as_tree(tree), path.substr(start, end - start).c_str());
    if (entry == nullptr) return std::nullopt;
    id = *git_tree_entry_id(entry);
    const git_object_t type = git_tree_entry_type(entry);
    if ((type == GIT_OBJECT_BLOB) != (end == std::string::npos)) return std::nullopt;
    if (type == GIT_OBJECT_BLOB) return ListedFile{&checkout, path, git_tree_entry_filemode(entry), id};
    if (type == GIT_OBJECT_COMMIT) {
      Checkout* inner = submodule_with(checkout, path.substr(0, end), id);
      return inner != nullptr ? find_in_commit(*inner, id, path.substr(end + 1)) : std::nullopt;
    }
    start = end + 1;
  }
}

std::string contents_of(const ListedFile& file) {
  if (!file.status) return file.owner->checked_out(file.id, file.mode, file.inner_path);
  const fs::path path = file.owner->root() / file.inner_path;
  return S_ISLNK(file.status->st_mode) ? fs::read_symlink(path).string() : try_read_file(path).value_or("");
}

}  // namespace flakecov::git
