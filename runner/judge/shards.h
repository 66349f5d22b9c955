// Splitting tests among the jobs of a CI service or a cluster. Every job works out the same split by itself.
#pragma once

#include "runner/suite/suite.h"

namespace flakecov {

struct Shard {
  int index = 1;  // from 1
  int count = 1;

  // By the name alone. Jobs may hold different stores, and a test must stay in the shard whose store has its base.
  bool holds(const std::string& name) const;
};

// This shard's selections, with those of the tests that they depend on.
std::vector<Selection> selections_of_shard(const std::vector<Selection>& selections,
                                           const std::vector<SuiteTest>& tests, Shard shard);

}  // namespace flakecov
