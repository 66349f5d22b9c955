// The selected tests that did not run, and the failures that may have kept them from it.
#pragma once

#include "runner/judge/ledger.h"

namespace flakecov {

class HeldUpTests {
 public:
  explicit HeldUpTests(const Ledger& ledger);

  // Those in the same test of the runner's as this failure, and those that depend on that test, however remotely.
  std::set<const TestRecord*> behind(const TestRecord& failure) const;

  // Those that are behind failures of the environment, and behind no other.
  std::set<const TestRecord*> behind_infrastructure() const;

 private:
  const Ledger& ledger_;
  std::multimap<std::string, const TestRecord*> by_obstacle_;  // a test of the runner's
};

}  // namespace flakecov
