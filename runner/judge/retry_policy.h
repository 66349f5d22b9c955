// Which tests run again. docs/retries.md gives the reasons.
#pragma once

#include "runner/judge/retry_plan.h"
#include "runner/judge/target_branch.h"

namespace flakecov {

class RetryPolicy {
 public:
  RetryPolicy(const Settings& settings, const Store& store, Observer& observer, const Ledger& ledger,
              const LeftoverCheck& leftovers, TargetBranch& target)
      : settings_(settings),
        store_(store),
        observer_(observer),
        ledger_(ledger),
        leftovers_(leftovers),
        target_(target) {}

  // Rounds count from 0. The plan is empty if nothing is due, and counts as a retry of each of its tests.
  RetryPlan plan_round(size_t round);

  // The flakes that may have stopped short of a change that no other test has tried.
  std::set<TestId> flakes_that_tested_nothing() const;

 private:
  RetryStrategy strategy(size_t round) const;
  std::optional<int> retries_asked_for(const TestRecord& record) const;
  bool may_be_chance(const TestRecord& record) const;
  int retries_by_default(const TestRecord& record, Verdict verdict) const;

  const Settings& settings_;
  const Store& store_;
  Observer& observer_;
  const Ledger& ledger_;
  const LeftoverCheck& leftovers_;
  TargetBranch& target_;
  std::map<const TestRecord*, int> retries_made_;  // also those in which the test did not get to run
};

}  // namespace flakecov
