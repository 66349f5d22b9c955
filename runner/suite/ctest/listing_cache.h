// Having CTest list the tests costs as much as running a small suite. Its files are scripts, which may read anything,
// so the listing is traced like a test, and is kept for as long as all that it touched stays the same.
#pragma once

#include "runner/suite/driver.h"

namespace flakecov {

// A file of the shadow, in which the listing leaves the value of CTEST_RESOURCE_SPEC_FILE.
inline constexpr std::string_view resource_spec_note = "resource-spec";

struct ListingResult {
  bool ok = true;
  std::string output;
  std::string resource_spec;
};

// Runs the command, whose folder is a shadow. `copied` is what that holds of the project's settings.
ListingResult run_ctest_listing(const DriverContext& context, const Command& command, const std::string& copied);

}  // namespace flakecov
