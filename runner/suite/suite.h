#pragma once

#include <memory>

#include "runner/build/built_project.h"
#include "runner/settings.h"
#include "runner/suite/execution.h"

namespace flakecov {

// Some cases of one test of the runner's, or all of it.
struct Selection {
  std::string test;
  std::string framework;  // needed with `cases`
  Words cases;            // empty: all
  int repeats = 1;        // within one process, where the framework can
  unsigned seed = 0;      // from 2 to 99,999: shuffles the cases. A subset of them keeps its order
  Words wrapper;          // a command that the test is started through, such as taskset
  bool untraced = false;
};

struct Conditions {
  bool serial = false;  // nothing else runs meanwhile
  Environment environment;
};

// A project's tests, run by the project's own runner with a trace for each.
class Suite {
 public:
  virtual ~Suite() = default;

  // Those that the user's filters select, in the runner's order.
  virtual std::vector<SuiteTest> list() = 0;

  // One execution for each selection, in their order, and then one for each fixture that the runner added or
  // Automake test that a command ran. A test may be selected many times. Where cases cannot be picked, because a script
  // starts the program, the whole test runs.
  virtual std::vector<Execution> run(const std::vector<Selection>& selections, const Conditions& conditions) = 0;

  // The cases that the test would run, without running them. Empty if it is not a framework's program.
  virtual std::optional<Selection> list_cases(const SuiteTest& test) = 0;

  // What the runner changes in the environment for this test.
  virtual Environment environment_of(const SuiteTest& test) {
    return {test.environment.begin(), test.environment.end()};
  }

  // See LaunchFolder::running_folder().
  virtual fs::path running_folder() const { return {}; }

  // A shell command that runs the selection without flakecov and shows the framework's own output.
  virtual std::string rerun_command(const Selection& selection) = 0;
};

// The trace cannot tell why a case never finished, but the end of its process can.
void settle_unfinished_cases(Execution& execution);

std::unique_ptr<Suite> open_suite(const Settings& settings, const BuiltProject& project, Progress& progress);

}  // namespace flakecov
