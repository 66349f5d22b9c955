// What must run for a retry to be fair: the test, behind all through which a change could have reached it.
#pragma once

#include "runner/judge/ledger.h"

namespace flakecov {

struct RetryPlan {
  RetryStrategy strategy = RetryStrategy::fresh_process;
  std::set<TestId> tests;
  std::vector<Selection> selections;  // in the order in which they first ran
  bool needs_order = false;           // some test reads what another writes
  std::set<std::string> leftovers;    // they were not there for the first attempts
};

RetryPlan plan_retries(const std::set<const TestRecord*>& due, RetryStrategy strategy, const Settings& settings,
                       const Observer& observer, const LeftoverCheck& leftovers);

}  // namespace flakecov
