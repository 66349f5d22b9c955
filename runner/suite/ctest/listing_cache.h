// Having CTest list the tests costs as much as running a small suite. Its files are scripts, which may read anything,
// so the listing is traced like a test, and is kept for as long as all that it touched stays the same.
#pragma once

#include "runner/suite/driver.h"

namespace flakecov {

// What the command, whose folder is a shadow, prints. `copied` are the project's files of which that holds copies.
ProcessResult run_ctest_listing(const DriverContext& context, Command command, const std::vector<fs::path>& copied);

}  // namespace flakecov
