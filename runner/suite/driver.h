// What differs from one test runner to the next.
#pragma once

#include "runner/suite/launch_folder.h"

namespace flakecov {

struct Job {
  size_t test = 0;  // its position among the tests that the driver has found
  Invocation invocation;
};

class Driver {
 public:
  virtual ~Driver() = default;

  // Those that the user's filters select. It is called once, before the rest.
  virtual std::vector<SuiteTest> find_tests() = 0;

  // One execution for each job, and then one for each test that the runner added. An added test with a new name
  // takes the next position.
  virtual std::vector<Execution> run(const std::vector<Job>& jobs, const Conditions& conditions) = 0;

  // Has the runner itself run the whole test and show its output.
  virtual std::string rerun_command(size_t test) = 0;

  virtual Environment environment_of(const SuiteTest& test) {
    return {test.environment.begin(), test.environment.end()};
  }
};

struct DriverContext {
  const Settings& settings;
  const BuiltProject& project;
  Progress& progress;
  LaunchFolder& launches;
};

#define FLAKECOV_BUILD_SYSTEM(name) std::unique_ptr<Driver> make_##name##_driver(const DriverContext&);
#include "runner/build/systems/list.def"
#undef FLAKECOV_BUILD_SYSTEM

// The runner has the last word on the outcome, since it knows of timeouts, expressions and expected failures.
void apply_runner_outcome(Execution& execution, Outcome outcome, const std::string& detail);

// Whether a runner exits with a failure because of such a test.
inline bool fails_the_runner(Outcome outcome) { return outcome != Outcome::passed && outcome != Outcome::skipped; }

Execution unstarted_execution(const SuiteTest& test, const std::string& reason);

// Stands for a runner that failed for a reason of its own, so that the run blocks.
Execution runner_failure(const std::string& runner, const fs::path& build_dir, const ProcessResult& result);

// Numbers those whose name an earlier one has.
void make_names_unique(std::vector<SuiteTest>& tests);

// Runners repeat a test in silence, or keep only its last attempt.
void refuse_repeat_option(const Words& arguments);

}  // namespace flakecov
