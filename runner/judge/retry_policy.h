// Which tests run again, and with what. docs/retries.md gives the reasons.
#pragma once

#include "runner/judge/ledger.h"

namespace flakecov {

std::string_view name_of(RetryStrategy strategy);

struct RetryPlan {
  std::set<TestId> tests;
  std::vector<Selection> selections;
  bool needs_order = false;  // some test reads what another writes
};

class RetryPolicy {
 public:
  RetryPolicy(const Settings& settings, const Store& store, Observer& observer, Ledger& ledger)
      : settings_(settings), store_(store), observer_(observer), ledger_(ledger) {}

  RetryStrategy strategy(size_t round) const;

  // Empty if nothing is due. Counts the retry against each of its tests.
  RetryPlan next_plan(const std::vector<SuiteTest>& listed, RetryStrategy strategy);

  // The flakes that may have stopped short of a change that no other test has tried.
  std::set<TestId> flakes_that_tested_nothing();

 private:
  // A prefix of one process's cases, or else a whole selection.
  struct Rerun {
    const Observation* last = nullptr;
    std::set<std::string> wanted;
  };

  std::optional<int> retries_asked_for(const TestRecord& record) const;
  int retries_by_default(const TestRecord& record, Verdict verdict) const;
  std::vector<TestRecord*> left_unrun_by(const TestRecord& record,
                                         const std::multimap<std::string, TestRecord*>& unrun) const;
  Selection selection_for(const Rerun& rerun, RetryStrategy strategy) const;
  RetryPlan plan_for(const std::vector<TestRecord*>& due, const std::vector<SuiteTest>& listed, RetryStrategy strategy);

  const Settings& settings_;
  const Store& store_;
  Observer& observer_;
  Ledger& ledger_;
};

}  // namespace flakecov
