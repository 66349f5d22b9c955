// The calls that differ between the versions of Clang that flakecov builds against.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

#include "instrument/pass/base_files.h"

namespace flakecov {

// Null if the driver makes nothing of the command. Its complaints are dropped: they are about flags that only GCC
// knows.
std::shared_ptr<clang::CompilerInvocation> invocation_for(const Words& words, const FileSystemPointer& files);

std::unique_ptr<clang::CompilerInstance> instance_for(const std::shared_ptr<clang::CompilerInvocation>& invocation,
                                                      const FileSystemPointer& files,
                                                      clang::DiagnosticConsumer& complaints);

}  // namespace flakecov
