// What the history says of each test and of the suite. docs/history.md defines every figure.
#pragma once

#include "analyzer/history/probation.h"

namespace flakecov {

// Failures whose messages differ only in their numbers.
struct MessageGroup {
  std::string message;  // the latest
  int count = 0;
  int64_t first_seen = 0;
  int64_t last_seen = 0;
  int64_t last_run = 0;  // its id
};

// Where a test's present spell of flaking began.
struct FlakeOnset {
  std::string last_clean;  // the last other commit at which it ran cleanly before; empty if there is none
  std::string first_flake;
  int64_t time = 0;
};

struct TestMetrics {
  uint32_t number = 0;
  TestId id;
  int runs = 0;
  int ended_in_pass = 0;
  int mixed = 0;
  int proven_flakes = 0;
  int broken = 0;
  int infrastructure = 0;  // not among `runs`
  double retry_seconds = 0;
  std::optional<int64_t> last_failure;
  double trend = 0;     // from -1, if its failures all lie at the window's start, to 1 at its end
  double exposure = 1;  // the share of runs in which a failure would have needed a retry to be cleared
  double severity = 0;
  std::optional<int> priority;

  GateState state = GateState::gating;
  GateState would_be = GateState::gating;  // with probation and demotion both on
  int clean_runs_needed = 0;               // to end its probation, real or supposed
  std::optional<QuarantineEntry> quarantine;
  std::vector<GateChange> gate_changes;

  std::vector<MessageGroup> groups;  // the commonest first
  std::optional<FlakeOnset> onset;

  int flakes() const { return mixed + proven_flakes; }
  double flake_rate() const { return runs == 0 ? 0 : 1.0 * flakes() / runs; }
  double reliability() const { return runs == 0 ? 100 : 100.0 * (runs - mixed) / runs; }
  double stability() const { return runs == 0 ? 100 : 100.0 * ended_in_pass / runs; }
};

// The chance that a flake blocks a good change.
struct BlockChance {
  double no_retry = 0;
  double one_retry = 0;
  double flakecov = 0;
};

BlockChance block_chance_of(const TestMetrics& test);

struct Alert {
  std::string kind;  // reliability, stability, flake-rate, severity, block-chance or quarantine-expired
  std::string test;  // empty for the suite
  std::string message;
};

struct Stats {
  int64_t now = 0;
  int window_days = 0;
  int runs = 0;
  int older_runs = 0;
  std::vector<TestMetrics> tests;  // those that ran in the window; what to fix first comes first
  BlockChance block_chance;
  std::vector<size_t> contributors;  // into `tests`: those that add most to that chance
  double retry_seconds = 0;
  std::vector<Alert> alerts;
};

Stats compute_stats(const Timeline& timeline, const GatePolicy& gate, const AlertPolicy& alerts, int window_days,
                    int64_t now);

}  // namespace flakecov
