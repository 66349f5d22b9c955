// Splitting tests among the jobs of a CI service or a cluster. Every job works out the same split by itself.
#pragma once

#include "analyzer/store.h"
#include "runner/suite/suite.h"

namespace flakecov {

struct Shard {
  int index = 1;  // from 1
  int count = 1;
};

struct ShardItem {
  std::string name;     // the same in every job
  double seconds = -1;  // negative if it is not known
};

// The positions of this shard's items, in order. The longest item goes first, each to the shard with the least work.
std::vector<size_t> items_of_shard(const std::vector<ShardItem>& items, Shard shard);

// This shard's selections, with those of the tests that they depend on.
std::vector<Selection> selections_of_shard(const std::vector<Selection>& selections,
                                           const std::vector<SuiteTest>& tests,
                                           const std::map<TestId, double>& durations, Shard shard);

}  // namespace flakecov
