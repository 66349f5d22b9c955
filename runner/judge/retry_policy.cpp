#include "runner/judge/retry_policy.h"

#include <fnmatch.h>

#include <algorithm>

#include "runner/judge/held_up.h"
#include "runner/judge/unseen_accesses.h"

namespace flakecov {

RetryStrategy RetryPolicy::strategy(size_t round) const {
  const auto& strategies = settings_.retry_strategies;
  return strategies.empty() ? RetryStrategy::fresh_process : strategies[std::min(round, strategies.size() - 1)];
}

std::optional<int> RetryPolicy::retries_asked_for(const TestRecord& record) const {
  if (settings_.retries == 0) return 0;
  for (const auto& [pattern, count] : settings_.retry_overrides) {
    if (pattern == record.id.name || fnmatch(pattern.c_str(), record.id.name.c_str(), 0) == 0) return count;
  }
  return settings_.retries;
}

// A pass must not excuse what this very branch broke, if only now and then.
bool RetryPolicy::may_be_chance(const TestRecord& record) const {
  const BaseResult& then = observer_.base().results().at(record.id);
  const bool fails_anew =
      observer_.catalog().has_strong_change(record.direct) && !then.failed_with(record.attempts.front().message);
  return !fails_anew && !target_.is_broken_only_here(record.id);
}

int RetryPolicy::retries_by_default(const TestRecord& record, Verdict verdict) const {
  constexpr int confirming_retries = 3;
  const Attempt& first = record.attempts.front();
  const Judgement judgement = judge(ledger_.evidence(record, 1));
  const bool is_accused = verdict == Verdict::suspect || verdict == Verdict::still_failing;
  const bool deserves_one = verdict == Verdict::likely_flaky || judgement.doubt_code == stopped_early ||
                            judgement.doubt_code == unseen_read || first.infrastructure ||
                            (verdict == Verdict::still_failing && may_be_chance(record)) ||
                            (is_accused && store_.was_proven_flaky(record.id, first.message));
  const int retries = judgement.awaits_confirmation ? confirming_retries : deserves_one ? 1 : 0;
  if (retries == 0) return 0;
  // The next retry starts without what the last one was seen to use.
  return std::max<int>(retries + (record.passed_on_leftovers ? 1 : 0), settings_.retry_strategies.size());
}

std::set<TestId> RetryPolicy::flakes_that_tested_nothing() const {
  std::vector<const TestRecord*> flakes;
  Reach tried;  // by a test that passed, or that blocks anyway
  for (const TestRecord& record : ledger_.records()) {
    if (record.is_failing() && ledger_.verdict(record) == Verdict::flaky) {
      flakes.push_back(&record);
    } else if (!record.is_explained) {
      tried.add(record.direct);
    }
  }
  std::set<TestId> found;
  for (const TestRecord* flake : flakes) {
    Reach in_reach;
    for (const Observation* source : flake->sources) {
      for (const KnownModule* module : source->scan->started) in_reach.add(module->probes);
    }
    // One command stands for all tests, and stops at the first program that fails.
    if (flake->id.program.empty() && settings_.is_test_command(flake->sources.front()->trial->execution.test.command))
      in_reach.add(observer_.modules().everything());
    Reach untried;
    for (const size_t id : in_reach.ids()) {
      if (!tried.has(id)) untried.add(id);
    }
    if (observer_.catalog().has_strong_change(untried)) found.insert(flake->id);
  }
  return found;
}

RetryPlan RetryPolicy::plan_round(size_t round) {
  const HeldUpTests held_up(ledger_);
  const std::set<TestId> tested_nothing = flakes_that_tested_nothing();
  std::set<const TestRecord*> due;
  for (const TestRecord& record : ledger_.records()) {
    if (!record.is_failing()) continue;
    const Verdict verdict = *ledger_.verdict(record);
    std::set<const TestRecord*> left_unrun = held_up.behind(record);
    const bool left_work = verdict == Verdict::flaky && (!left_unrun.empty() || tested_nothing.contains(record.id));
    const std::optional<int> asked = retries_asked_for(record);
    int& retries = retries_made_[&record];
    if (retries >= (asked ? *asked : left_work ? 1 : retries_by_default(record, verdict))) continue;
    ++retries;
    due.insert(&record);
    due.merge(left_unrun);
  }
  return plan_retries(due, strategy(round), settings_, observer_, leftovers_);
}

}  // namespace flakecov
