// Gives each test of Automake's harness its own trace, while the user's command runs as it is.
#pragma once

#include "runner/suite/driver.h"

namespace flakecov {

// How make started a test, so that it can be started again without make.
struct AutomakeTest {
  SuiteTest test;
  std::string own_name;  // as TESTS lists it
  Words driver;          // up to and with "--"
};

// One command's worth of tests. Those of a Makefile that sets TESTS_ENVIRONMENT itself stay part of the command.
class AutomakeHarness {
 public:
  explicit AutomakeHarness(const DriverContext& context);

  // For the command's environment.
  std::string tests_environment() const;

  // Runs one test as make did.
  void run_again(const AutomakeTest& test, const Invocation& invocation, Environment environment) const;

  // The tests that ran, in the order of their starts. `environment` is what the command was given.
  std::vector<std::pair<AutomakeTest, Execution>> collect(const Environment& environment) const;

 private:
  fs::path source_dir_;
  fs::path folder_;
};

}  // namespace flakecov
