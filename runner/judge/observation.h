#pragma once

#include "runner/judge/scan.h"

namespace flakecov {

// One test as one execution saw it, with the evidence of that execution alone.
struct Observation {
  TestId id;
  Outcome outcome = Outcome::not_run;
  const Trial* trial = nullptr;
  const Scan* scan = nullptr;
  size_t number = 0;  // of the trial, in the Flow
  // Null for a test of the runner's, and for a case whose program never started.
  const FrameworkProcess* process = nullptr;
  const CaseRun* test_case = nullptr;

  Reach direct;
  Reach indirect;
  std::string route;  // of the first indirect change
  Reach meetings;     // they count only if the change may be what made the tests run side by side
  Reach reordered;    // kept apart, since it says nothing about a retry, whose order we choose

  bool holds_cases = false;
  bool is_explained = false;  // a failure that its cases account for
  Words expected_failures;    // cases that failed though the runner calls the test passed

  const std::string& runner_test() const { return trial->execution.test.name; }
};

}  // namespace flakecov
