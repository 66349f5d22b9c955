// What `flakecov stress` found, and its reports.
#pragma once

#include "analyzer/model.h"
#include "support/text.h"

namespace flakecov {

struct RunTally {
  int runs = 0;
  int failures = 0;

  double rate() const { return runs == 0 ? 0 : static_cast<double>(failures) / runs; }
  void add(Outcome outcome) { ++runs, failures += is_failure(outcome) ? 1 : 0; }
};

struct StressResult {
  TestId id;
  RunTally tally;
  std::vector<std::pair<std::string, RunTally>> by_condition;
  std::optional<RunTally> before;  // the recorded one, for --verify
  Attempt sample;                  // a failure if there was one; its time is the mean of all runs
  bool blocking = false;
  std::string cause;     // empty if it never failed, or no cause was found
  std::string evidence;  // for the cause, or why there is none or no run
  std::string polluter;
  std::string reproduce;
  std::string reproduce_to_store;  // without the values of the test's variables
  std::string recipe;
  int extra_runs = 0;
};

struct StressReport {
  Run run;                          // its description, without tests
  std::vector<StressResult> tests;  // the highest rate first
  double threshold = 0;
  int64_t executions = 0;  // processes, over `repeat_seconds`; extra runs are left out of both
  double repeat_seconds = 0;
  int exit_status = 0;
  std::string error;  // why there are no results
};

// "1%", "0.33%"
std::string percent(double rate);
// "failed 3 of 299 runs: 1% (0.34% to 2.9% at 95%)"
std::string rate_phrase(const RunTally& tally);
// "concurrency: it failed ..."
std::string cause_phrase(const StressResult& test);
std::string stress_conclusion(const StressReport& report);

// For the store.
Run stress_as_run(const StressReport& report);

std::string stress_json(const StressReport& report);
std::string stress_junit(const StressReport& report);
std::string stress_markdown(const StressReport& report);

}  // namespace flakecov
