#include "analyzer/history/upkeep.h"

#include "tests/unit/analyzer/recorded_runs.h"

namespace flakecov::recorded {
namespace {

void record_shard(Store& store, int shard, bool complete = true) {
  flakecov::Run made = run("c", {result("test " + std::to_string(shard), "P")});
  made.shard = shard;
  made.shard_count = 4;
  made.complete = complete;
  made.manifest = store.put_blob("manifest");
  made.blobs = {store.put_blob("unit " + std::to_string(shard))};
  store.record(made);
}

TEST(Merge, JoinsShardsWithTheirBlobsOnceAndNamesThoseMissing) {
  Store first, third, target;
  record_shard(first, 1);
  record_shard(third, 3);
  record_shard(third, 4, false);
  EXPECT_EQ(merge_store(first, target).added, 1);
  EXPECT_EQ(merge_store(third, target).added, 2);
  EXPECT_EQ(merge_store(third, target).added, 0);

  const Baseline base = target.baseline("c", "gcc", "").value();
  EXPECT_EQ(base.tests.size(), 2U);
  EXPECT_EQ(target.blob(base.manifest), "manifest");
  EXPECT_EQ(target.blob(target.load(target.runs().at(1)).blobs.at(0)), "unit 3");
  EXPECT_THAT(missing_shards(target, first.runs()).at(0).shards, testing::ElementsAre(2, 4));
  EXPECT_TRUE(missing_shards(target, {}).empty());
}

TEST(Prune, KeepsWhatWasAskedForAndTheNewestBase) {
  Store store;
  for (int age = 0; age < 6; ++age) {
    flakecov::Run made = run(std::to_string(age), {}, some_monday - age * day);
    made.dirty = age < 3;
    store.record(made);
  }
  const auto doomed = [&](int64_t cutoff, int keep) {
    std::string commits;
    for (const StoredRun& stored : prunable_runs(store, cutoff, keep)) commits += stored.run.commit;
    return commits;
  };
  EXPECT_EQ(doomed(some_monday - day, 0), "542");
  EXPECT_EQ(doomed(some_monday - day, 5), "5");
  EXPECT_EQ(doomed(some_monday, 100), "");
}

}  // namespace
}  // namespace flakecov::recorded
