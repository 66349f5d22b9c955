// Environment variables that a preset or one of CTest's scripts sets for every test.
#pragma once

#include "support/process.h"

namespace flakecov {

struct SharedVariables {
  Environment values;
  // The same, with a stand-in for what was inherited, which differs from machine to machine.
  std::map<std::string, std::string> compared;

  // Adds those that were set after these.
  void add(const SharedVariables& later);
};

// The stand-in for an inherited value.
inline std::string inherited_value(const std::string& name) { return "$penv{" + name + "}"; }

// The program with which watch_variables() looks.
fs::path environment_printer();

// Surrounds CMake code with some that notes in `folder` which variables it sets.
std::string watch_variables(const std::string& code, const fs::path& folder);
SharedVariables variables_set(const fs::path& folder);

}  // namespace flakecov
