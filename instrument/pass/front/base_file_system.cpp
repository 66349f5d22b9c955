#include "instrument/pass/front/base_file_system.h"

#include <llvm/Support/Path.h>

namespace flakecov {
namespace {

namespace vfs = llvm::vfs;

class BaseFileSystem : public vfs::ProxyFileSystem {
 public:
  explicit BaseFileSystem(const BaseFiles& view) : ProxyFileSystem(view.disk()) {
    for (const auto& [path, copy] : view.files()) {
      if (const auto status = getUnderlyingFS().status(path)) {
        present_[status->getUniqueID()] = copy;
      } else if (!copy.empty()) {
        deleted_[path] = copy;
        for (fs::path gone = path; !getUnderlyingFS().exists(gone.native()); gone = gone.parent_path()) {
          deleted_.try_emplace(gone);
          deleted_names_.insert(gone.filename());
        }
      }
    }
  }

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override {
    auto status = getUnderlyingFS().status(path);
    const fs::path* copy = substitute(path, status);
    if (copy == nullptr) return status;
    if (!status && copy->empty()) {
      return vfs::Status(path, vfs::getNextVirtualUniqueID(), {}, 0, 0, 0, llvm::sys::fs::file_type::directory_file,
                         llvm::sys::fs::all_all);
    }
    status = getUnderlyingFS().status(copy->native());
    return status ? vfs::Status::copyWithNewName(*status, path) : status;
  }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    const fs::path* copy = substitute(path, getUnderlyingFS().status(path));
    if (copy == nullptr) return getUnderlyingFS().openFileForRead(path);
    return vfs::File::getWithPath(getUnderlyingFS().openFileForRead(copy->native()), path);
  }

 private:
  // Null for an unchanged file. Empty for one that was added, and for a folder that was deleted.
  const fs::path* substitute(const llvm::Twine& path, const llvm::ErrorOr<vfs::Status>& status) const {
    if (status) {
      const auto found = present_.find(status->getUniqueID());
      return found == present_.end() ? nullptr : &found->second;
    }
    const std::string spelled = path.str();
    if (!deleted_names_.contains(llvm::sys::path::filename(spelled).str())) return nullptr;
    const auto found = deleted_.find(real_path(spelled));
    return found == deleted_.end() ? nullptr : &found->second;
  }

  std::map<llvm::sys::fs::UniqueID, fs::path> present_;
  std::map<std::string, fs::path> deleted_;
  std::set<std::string> deleted_names_;
};

}  // namespace

FileSystemPointer base_file_system(const BaseFiles& view) { return llvm::makeIntrusiveRefCnt<BaseFileSystem>(view); }

}  // namespace flakecov
