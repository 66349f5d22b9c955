#include "runner/suite/driver.h"

#include <set>

#include "runner/suite/case_timeline.h"
#include "support/error.h"

namespace flakecov {

void apply_runner_outcome(Execution& execution, Outcome outcome, const std::string& detail) {
  if (could_not_start(execution)) return;
  if (outcome == Outcome::passed && execution.outcome == Outcome::not_run) {
    execution.detail = "its result was not recorded; is the temporary folder full?";
    return;
  }
  if (outcome == Outcome::failed && execution.signal != 0) outcome = Outcome::crashed;
  if (outcome != execution.outcome || !detail.empty()) {
    execution.failed_by_exit_code = false;
    execution.detail = detail;
  }
  execution.outcome = outcome;
}

Execution unstarted_execution(const SuiteTest& test, const std::string& reason) {
  Execution execution{.test = test, .detail = reason};
  execution.trace.intervals.emplace_back();
  return execution;
}

Execution runner_failure(const std::string& runner, const fs::path& build_dir, const ProcessResult& result) {
  return unstarted_execution({.name = runner + " itself", .command = {runner}, .directory = build_dir},
                             runner + " exited with status " + std::to_string(result.exit_code) +
                                 ", which no test explains:\n" + std::string(trim(result.output)));
}

void make_names_unique(std::vector<SuiteTest>& tests) {
  std::set<std::string> taken;
  std::map<std::string, size_t> numbers;
  for (SuiteTest& test : tests) {
    const std::string stem = test.name;
    while (!taken.insert(test.name = numbered_name(stem, ++numbers[stem])).second) continue;
  }
}

void refuse_repeat_option(const Words& arguments) {
  for (const std::string& argument : arguments) {
    if (argument.starts_with("--repeat")) {
      throw Error("the test runner's " + argument + " would hide attempts; use --retries or `flakecov stress` instead");
    }
  }
}

}  // namespace flakecov
