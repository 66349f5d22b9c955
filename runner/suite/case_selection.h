// How to make each framework's program run or list some of its cases.
#pragma once

#include "runner/suite/suite.h"

namespace flakecov {

// A test's command, with the variables that it needs besides the test's own.
struct Invocation {
  Words words;
  Words assignments;  // NAME=VALUE
  Words cases;        // those that the words pick; empty for the whole test
  bool untraced = false;
};

// The framework whose listener the program holds, or nothing.
std::string framework_of(const fs::path& program);

// The test's own command where the cases cannot be picked. A very long list is put into `list_file`, if one is given.
Invocation select_cases(const SuiteTest& test, const Selection& selection, const fs::path& list_file = {});

// A program may pass without running a case that was picked, as when its main() sets a filter. That is no pass.
void require_selected_cases(Execution& execution, const Invocation& invocation);

// Most listeners know the selection when a run starts. For the others, these arguments make the program name it.
Words listing_arguments(std::string_view framework);

}  // namespace flakecov
