// What a team decides about its history: who may block, and what raises an alert.
#pragma once

#include "analyzer/history/quarantine.h"

namespace flakecov {

struct GatePolicy {
  bool probation = false;  // a new test cannot block until it is promoted
  bool demote = false;     // a test that leans on retries goes back on probation
  // Wald's test tells a good failure rate from a bad one, and errs either way with the chance `error_rate`.
  double good_rate = 0.01;
  double bad_rate = 0.10;
  double error_rate = 0.05;
  int min_commits = 3;
  int min_days = 3;
  std::vector<QuarantineEntry> quarantine;
};

// Thresholds are percentages, but for the count of runs. The defaults raise nothing.
struct AlertPolicy {
  double min_reliability = 0;
  double min_stability = 0;
  double max_flake_rate = 100;
  double max_severity = 100;
  double max_block_chance = 100;
  int min_runs = 5;  // a test with fewer raises no alert
};

}  // namespace flakecov
