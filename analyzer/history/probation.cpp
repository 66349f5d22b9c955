#include "analyzer/history/probation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analyzer/history/calendar.h"

namespace flakecov {

std::string_view name_of(GateState state) {
  return state == GateState::gating ? "gating" : state == GateState::probation ? "probation" : "quarantined";
}

Probation::Probation(const GatePolicy& policy, const Timeline& timeline)
    : policy_(policy),
      timeline_(timeline),
      failure_step_(std::log(policy.bad_rate / policy.good_rate)),
      clean_step_(std::log((1 - policy.bad_rate) / (1 - policy.good_rate))),
      bound_(std::log((1 - policy.error_rate) / policy.error_rate)),
      standings_(timeline.tests().size()) {
  // What pruned runs decided still holds.
  const size_t old_tests = std::min<size_t>(timeline.store().tests_before_pruning(), standings_.size());
  is_pruned_ = old_tests > 0;
  for (size_t test = 0; test < old_tests; ++test) standings_[test].seen = true;
  if (!is_pruned_ || (!policy.probation && !policy.demote)) return;
  const int64_t start = timeline.runs().empty() ? INT64_MAX : timeline.runs().front().run.started;
  for (const GateChange& change : timeline.store().gate_changes()) {
    const auto test = timeline.number_of(change.test);
    if (!test || change.time >= start) continue;
    if (change.state != name_of(GateState::probation) && change.state != name_of(GateState::gating)) continue;
    standings_[*test] = {.seen = true, .on_probation = change.state == name_of(GateState::probation)};
  }
}

bool Probation::is_founding(const Run& run) const {
  if (is_pruned_) return false;
  return first_run_ == nullptr || (first_run_->shard_count > 1 && first_run_->commit == run.commit);
}

void Probation::observe(const Run& run, const RunSummary& summary) {
  if (run.kind == RunKind::stress || (!policy_.probation && !policy_.demote)) return;
  const bool founding = is_founding(run);
  if (first_run_ == nullptr && run.complete && !summary.results.empty()) first_run_ = &run;
  for (const ResultSummary& result : summary.results) {
    Standing& standing = standings_[result.test];
    if (!standing.seen && !founding && policy_.probation) begin(result.test, run, "it is a new test");
    standing.seen = true;
    const Showing showing = showing_of(result);
    // Work in progress is no evidence about the test as it is committed.
    if (run.dirty || !is_counted(showing)) continue;
    if (standing.on_probation) {
      weigh_for_promotion(result.test, run, showing);
    } else if (policy_.demote) {
      weigh_for_demotion(result.test, run, showing);
    }
  }
}

int Probation::clean_runs_needed(const Standing& standing) const {
  return static_cast<int>(std::ceil((standing.score + bound_) / -clean_step_));
}

void Probation::begin(uint32_t test, const Run& run, const std::string& reason) {
  standings_[test] = {.seen = true, .on_probation = true};
  changes_.push_back({timeline_.tests()[test], run.started, std::string(name_of(GateState::probation)), reason});
}

void Probation::weigh_for_promotion(uint32_t test, const Run& run, Showing showing) {
  Standing& standing = standings_[test];
  if (standing.runs++ == 0) standing.since = run.started;
  standing.score =
      std::clamp(standing.score + (showing == Showing::clean ? clean_step_ : failure_step_), -bound_, bound_);
  if (std::ssize(standing.commits) < policy_.min_commits && std::ranges::count(standing.commits, run.commit) == 0) {
    standing.commits.emplace_back(run.commit);
  }
  const int64_t days = (run.started - standing.since) / seconds_per_day;
  if (standing.score > -bound_ || std::ssize(standing.commits) < policy_.min_commits || days < policy_.min_days) return;
  changes_.push_back({timeline_.tests()[test], run.started, std::string(name_of(GateState::gating)),
                      fmt::format("promoted after {} runs over {} days", standing.runs, days)});
  standing = {.seen = true};
}

void Probation::weigh_for_demotion(uint32_t test, const Run& run, Showing showing) {
  // A failure that blocked, or that coverage cleared, did not lean on a retry.
  if (showing != Showing::clean && showing != Showing::mixed) return;
  double& score = standings_[test].score;
  score = std::max(0.0, score + (showing == Showing::clean ? clean_step_ : failure_step_));
  if (score >= 2 * bound_) begin(test, run, "demoted: it needed a retry too often");
}

}  // namespace flakecov
