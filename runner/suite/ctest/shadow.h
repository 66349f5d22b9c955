// CTest can put no launcher in front of a test. So it is run in a folder of ours, whose CTestTestfile.cmake redefines
// add_test and then reads the project's files. Properties are set by name as ever, so fixtures, locks and timeouts
// work.
#pragma once

#include "runner/suite/ctest/global_settings.h"

namespace flakecov {

// Reads the project's tests with this body for add_test, in which ${call} counts the calls from 1.
std::string shadow_script(const fs::path& build_dir, std::string_view add_test);

void write_shadow(const fs::path& shadow, const GlobalSettings& global, const std::string& script);

// Makes a folder in which each call of add_test defines one test for each of its commands, and none if it has none.
fs::path write_ctest_shadow(const DriverContext& context, const GlobalSettings& global,
                            const std::map<size_t, std::vector<Words>>& commands);

}  // namespace flakecov
