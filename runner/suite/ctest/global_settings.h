// All that CTest is told of every test: by its arguments, a test preset, DartConfiguration.tcl and CTestCustom.cmake.
#pragma once

#include "runner/suite/ctest/arguments.h"
#include "runner/suite/ctest/custom_file.h"

namespace flakecov {

// What include(CTest) sets.
inline constexpr double default_ctest_timeout = 1500;

struct GlobalSettings {
  fs::path program;  // ctest, found before a preset could change PATH
  std::string preset;
  CTestArguments arguments;  // the preset's, and then the user's
  SharedVariables variables;
  CustomFile custom;
  std::string dart_configuration;  // the file's text
  double timeout_seconds = 0;      // for a test with none of its own
  std::map<std::string, std::string> compared;
};

GlobalSettings read_global_settings(const DriverContext& context);

// The configuration that -C or the test preset asks for, which a multi-config generator has to build. May be empty.
std::string configuration_to_test(const Settings& settings);

}  // namespace flakecov
