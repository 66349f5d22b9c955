#pragma once

#include "analyzer/store.h"

namespace flakecov {

struct MergeCount {
  int added = 0;
  int known = 0;  // runs that the target had already
};

// Copies each run with its blobs. Repeating it, also after an interruption, adds only what is missing.
MergeCount merge_store(const Store& source, Store& target);

// Sharded runs of one commit and configuration, some of whose shards are absent or were interrupted.
struct MissingShards {
  RunKind kind = RunKind::run;
  std::string commit;
  std::string configuration;
  int shard_count = 0;
  std::vector<int> shards;
};

// Looks only at the jobs that `concerned` belong to, so that an old gap is not reported for ever.
std::vector<MissingShards> missing_shards(const Store& store, const std::vector<StoredRun>& concerned);

// The runs that started before `cutoff`, but for the newest `keep` runs and the newest base of each configuration.
std::vector<StoredRun> prunable_runs(const Store& store, int64_t cutoff, int keep);

}  // namespace flakecov
