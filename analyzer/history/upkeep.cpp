#include "analyzer/history/upkeep.h"

#include <algorithm>

namespace flakecov {

MergeCount merge_store(const Store& source, Store& target) {
  std::set<std::string> known;
  for (const StoredRun& stored : target.runs()) known.insert(stored.run.uid);
  MergeCount count;
  for (const StoredRun& stored : source.runs()) {
    if (known.contains(stored.run.uid)) {
      ++count.known;
      continue;
    }
    const Run run = source.load(stored);
    for (const std::string& key : needed_blobs(run)) {
      if (const auto contents = source.blob(key)) target.put_blob(*contents);
    }
    ++(target.record(run) ? count.added : count.known);
  }
  return count;
}

std::vector<MissingShards> missing_shards(const Store& store, const std::vector<StoredRun>& concerned) {
  constexpr int most_shards = 100'000;  // only a damaged store claims more
  const auto job_of = [](const Run& run) {
    return std::tuple(run.kind, run.commit, run.configuration, run.shard_count);
  };
  std::map<decltype(job_of({})), std::set<int>> jobs;
  for (const auto& [id, run] : concerned) {
    if (run.shard_count > 1 && run.shard_count <= most_shards) jobs[job_of(run)];
  }
  for (const auto& [id, run] : store.runs()) {
    if (const auto job = jobs.find(job_of(run)); job != jobs.end() && run.complete) job->second.insert(run.shard);
  }
  std::vector<MissingShards> gaps;
  for (const auto& [job, present] : jobs) {
    const auto& [kind, commit, configuration, shard_count] = job;
    MissingShards gap{kind, commit, configuration, shard_count};
    for (int shard = 1; shard <= shard_count; ++shard) {
      if (!present.contains(shard)) gap.shards.push_back(shard);
    }
    if (!gap.shards.empty()) gaps.push_back(gap);
  }
  return gaps;
}

std::vector<StoredRun> prunable_runs(const Store& store, int64_t cutoff, int keep) {
  std::vector<StoredRun> runs = store.runs();
  const auto is_base = [](const Run& run) { return run.kind == RunKind::run && !run.dirty && run.complete; };
  std::map<std::string, std::string> newest_base;
  for (const auto& [id, run] : runs) {
    if (is_base(run)) newest_base[run.configuration] = run.commit;
  }
  runs.resize(runs.size() - std::min<size_t>(keep, runs.size()));
  std::erase_if(runs, [&](const StoredRun& stored) {
    return stored.run.started >= cutoff ||
           (is_base(stored.run) && newest_base[stored.run.configuration] == stored.run.commit);
  });
  return runs;
}

}  // namespace flakecov
