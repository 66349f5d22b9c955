// `ctest --preset` would run in the preset's build folder, and tells nobody what the preset says. So the preset is
// turned into the arguments and variables that it stands for.
#pragma once

#include "runner/settings.h"
#include "runner/suite/ctest/variables.h"

namespace flakecov {

struct TestPreset {
  std::string name;  // empty: there is none
  Words arguments;
  Words for_tests;
  SharedVariables variables;
  std::map<std::string, std::string> compared;  // beyond the arguments and variables
  Words notes;                                  // on what is not honoured
};

// The one that the test arguments name; else that with the configure preset's name; else the only one that uses it.
TestPreset choose_test_preset(const Settings& settings, const fs::path& build_dir);

}  // namespace flakecov
