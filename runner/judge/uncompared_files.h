// A build may write outside the checkout and its own folder, and CTest's scripts may run programs before any test does.
// Nothing compares what they make with the base, but a file's time gives it away.
#pragma once

#include "runner/judge/path_history.h"

namespace flakecov {

// Such a file that the execution read; empty if there is none.
std::string_view uncompared_file_read_by(size_t execution, const PathHistory& history, const BuiltProject& project,
                                         const fs::path& root);

}  // namespace flakecov
