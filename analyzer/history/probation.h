// Who has earned the right to block. The state is a function of the history, replayed from its start, so that imports
// and merges in any order give the same answer.
//
// Promotion is Wald's sequential test. A score, the log of the odds that the test fails at the bad rate and not the
// good one, rises with each failing run and falls with each clean one. At the lower bound the test is promoted. At the
// upper bound it is rejected; the score stays there, so that a mended test can still work its way down.
//
// Demotion watches a gating test for ever, so at Wald's bound it would sooner or later demote good tests. It uses the
// same score, never below zero (a CUSUM chart), against twice the bound.
#pragma once

#include "analyzer/history/policy.h"
#include "analyzer/history/timeline.h"

namespace flakecov {

enum class GateState { gating, probation, quarantined };
std::string_view name_of(GateState state);

struct Standing {
  bool seen = false;
  bool on_probation = false;
  double score = 0;
  // Since its probation began:
  int runs = 0;
  int64_t since = 0;
  std::vector<std::string_view> commits;  // no more than it needs
};

class Probation {
 public:
  Probation(const GatePolicy& policy, const Timeline& timeline);

  // Takes each run of the timeline in turn.
  void observe(const Run& run, const RunSummary& summary);

  // Whether the tests of this run, were it the next, would be gating from the start.
  bool is_founding(const Run& run) const;

  const Standing& standing(uint32_t test) const { return standings_[test]; }
  int clean_runs_needed(const Standing& standing) const;
  const std::vector<GateChange>& changes() const { return changes_; }

 private:
  void begin(uint32_t test, const Run& run, const std::string& reason);
  void weigh_for_promotion(uint32_t test, const Run& run, Showing showing);
  void weigh_for_demotion(uint32_t test, const Run& run, Showing showing);

  GatePolicy policy_;
  const Timeline& timeline_;
  double failure_step_;
  double clean_step_;
  double bound_;
  bool is_pruned_ = false;
  const Run* first_run_ = nullptr;
  std::vector<Standing> standings_;
  std::vector<GateChange> changes_;
};

}  // namespace flakecov
