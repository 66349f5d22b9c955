// CTestCustom.cmake is a script, which CTest would run in its current folder. It is run once in the real build folder
// instead, and a shadow gets only the settings that result.
#pragma once

#include "runner/suite/ctest/variables.h"
#include "runner/suite/driver.h"

namespace flakecov {

struct CustomFile {
  std::vector<Words> pre_test;  // commands
  std::vector<Words> post_test;
  SharedVariables variables;
  std::string settings;  // CMake code, without the hooks
  std::map<std::string, std::string> compared;
};

CustomFile read_custom_file(const DriverContext& context, const Environment& environment);

}  // namespace flakecov
