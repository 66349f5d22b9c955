// What a test writes after a change has reached it outlasts the run. A later run may find it up to date, and so run
// neither the change nor the code that made the file.
#pragma once

#include "runner/judge/flow.h"

namespace flakecov {

// By the name of their writers, the changes in the files that earlier runs left and that this round did not write
// again.
std::map<std::string, Reach> taints_of_writers(const BuiltProject& project, const fs::path& root,
                                               const PathHistory& history, Catalog& catalog);

void save_tainted_files(const BuiltProject& project, const PathHistory& history, const Flow& flow,
                        const Catalog& catalog);

}  // namespace flakecov
