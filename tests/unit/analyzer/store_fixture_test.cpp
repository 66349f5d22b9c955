// A store that flakecov 0.1 wrote: an import, a green run, and a run with a regression and a quarantined flake. Every
// later version must still read it. Never write the file again; add one for each new format.

#include "analyzer/history/upkeep.h"
#include "tests/unit/analyzer/recorded_runs.h"

namespace flakecov::recorded {
namespace {

TEST(StoreFixture, Format1OpensWhole) {
  const TemporaryFolder folder;
  fs::copy_file(FLAKECOV_TESTS_DIR "/fixtures/store-format-1.db", folder.path() / "history.db");
  Store store(folder.path() / "history.db");
  std::vector<flakecov::Run> runs;
  for (const StoredRun& stored : store.runs()) {
    runs.push_back(store.load(stored));
    for (const std::string& key : needed_blobs(runs.back())) EXPECT_TRUE(store.blob(key).has_value());
  }
  ASSERT_EQ(runs.size(), 3U);
  EXPECT_EQ(std::tuple(runs[0].kind, runs[0].started, runs[0].tests.size()),
            std::tuple(RunKind::import, some_monday, 6U));

  const flakecov::Run& last = runs[2];
  EXPECT_EQ(store.baseline(last.base, last.configuration, last.options)->tests.at({"", "price"}).outcome,
            Outcome::passed);
  EXPECT_THAT(last.diffs.back().patch, testing::HasSubstr("+  return 11;"));
  std::map<std::string, TestResult> tests;
  for (const TestResult& test : last.tests) tests[test.id.name] = test;
  EXPECT_EQ(tests.at("price").verdict, Verdict::suspect);
  EXPECT_EQ(tests.at("price").changes.at(0).line, 5);
  EXPECT_EQ(tests.at("price").attempts.size(), 2U);
  EXPECT_EQ(tests.at("flake").verdict, Verdict::flaky);
  EXPECT_TRUE(store.was_proven_flaky({"", "flake"}, tests.at("flake").attempts.at(0).message));
  EXPECT_EQ(store.gate_changes().at(0).state, "quarantined");

  Store merged;
  EXPECT_EQ(merge_store(store, merged).added, 3);
  EXPECT_TRUE(store.record(run("new", {result("price", "P")})));
}

}  // namespace
}  // namespace flakecov::recorded
