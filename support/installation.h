#pragma once

#include "support/files.h"

namespace flakecov {

std::string_view version();

// Parts of this installation, found from the running program so that any prefix works.
fs::path installed_program(std::string_view name);  // bin
fs::path installed_helper(std::string_view name);   // lib/flakecov
fs::path installed_data(std::string_view name);     // share/flakecov

}  // namespace flakecov
