#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include "instrument/pass/base_files.h"

namespace flakecov {

// The disk, with every changed file as it was at the base. With no view, the disk as it is.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> file_system_for(const BaseFiles* view);

}  // namespace flakecov
