#include <random>

#include "analyzer/store/run_format.h"
#include "tests/unit/analyzer/recorded_runs.h"

namespace flakecov::recorded {
namespace {

using testing::ElementsAre;
using StoreTest = WithStore;

TEST_F(StoreTest, KeepsEveryAttemptAndBytesThatAreNotUtf8) {
  const std::string odd("caf\xe9\0'x", 7);
  const Change change{odd, 7, "statement", "edited", true};
  TestResult failed = result(odd, "FP", {}, odd);
  failed.id.program = odd;
  failed.attempts[0].output = odd;
  failed.attempts[1].strategy = "fresh-process";
  failed.indirect = {change};
  failed.at_base = Outcome::passed;
  failed.notes = {"a note"};
  TestResult passed = result("plain", "P");
  passed.changes = {{"b.cpp", 1, "class"}, change};
  flakecov::Run original = run("c1", {failed, passed});
  original.base = "c0";
  original.diffs = {{odd, "@@"}};
  original.vanished = {{"p", "gone"}};
  store_.record(original);

  const Store reopened(path_);
  const flakecov::Run loaded = reopened.load(reopened.runs().at(0));
  EXPECT_EQ(loaded.base, "c0");
  EXPECT_EQ(loaded.diffs.at(0).file, odd);
  EXPECT_EQ(loaded.vanished, original.vanished);
  ASSERT_EQ(loaded.tests.size(), 2U);
  EXPECT_EQ(loaded.tests[0].id, failed.id);
  EXPECT_EQ(loaded.tests[0].verdict, Verdict::flaky_on_retry);
  EXPECT_EQ(loaded.tests[0].attempts.at(0).output, odd);
  EXPECT_EQ(loaded.tests[0].attempts.at(1).strategy, "fresh-process");
  EXPECT_EQ(loaded.tests[0].indirect, failed.indirect);
  EXPECT_EQ(loaded.tests[0].at_base, Outcome::passed);
  EXPECT_EQ(loaded.tests[0].notes, failed.notes);
  EXPECT_EQ(loaded.tests[1].changes, passed.changes);
  EXPECT_EQ(loaded.tests[1].attempts.at(0).seconds, 0.5);
}

TEST_F(StoreTest, RandomRunsComeBackAsTheyWentIn) {
  std::mt19937 random(1);
  const std::vector<std::string> kinds = {"P", "P", "S", "F", "FP", "IFP", "FFF", ""};
  for (int round = 0; round < 10; ++round) {
    flakecov::Run original = run("c", {});
    for (int count = 0; count < 50; ++count) {
      original.tests.push_back(result(std::to_string(random() % 500), kinds[random() % kinds.size()]));
      while (random() % 2 == 0) original.tests.back().changes.push_back({"a.cpp", static_cast<int>(random() % 9)});
    }
    store_.record(original);
    const flakecov::Run loaded = store_.load(store_.runs().back());
    ASSERT_EQ(loaded.tests.size(), original.tests.size());
    for (size_t index = 0; index < loaded.tests.size(); ++index)
      EXPECT_EQ(loaded.tests[index].id, original.tests[index].id);
    EXPECT_EQ(encode_details(loaded), encode_details(original));
  }
}

TEST_F(StoreTest, TheSameUidIsRecordedOnce) {
  flakecov::Run once = run("c1", {result("a", "P")});
  EXPECT_TRUE(store_.record(once));
  EXPECT_TRUE(store_.record(once));
  once.uid = "fixed";
  EXPECT_TRUE(store_.record(once));
  EXPECT_FALSE(store_.record(once));
  EXPECT_EQ(store_.runs().size(), 3U);
}

TEST_F(StoreTest, OnlyCleanCompleteRunsAreBases) {
  std::vector<flakecov::Run> runs;
  for (const char* commit : {"good", "dirty", "cut", "import", "stress", "clang"}) runs.push_back(run(commit, {}));
  runs[1].dirty = true;
  runs[2].complete = false;
  runs[3].kind = RunKind::import;
  runs[4].kind = RunKind::stress;
  runs[5].configuration = "clang";
  for (const flakecov::Run& each : runs) store_.record(each);
  EXPECT_THAT(store_.base_commits("gcc"), ElementsAre("good"));
  for (const flakecov::Run& each : runs) {
    EXPECT_EQ(store_.baseline(each.commit, "gcc", "").has_value(), each.commit == "good");
  }
}

TEST_F(StoreTest, ABaselineJoinsRunsAndASkipReplacesNothing) {
  flakecov::Run first = run("c", {result("a", "P"), result("b", "P"), result("c", "P")});
  first.schedule = "s1";
  flakecov::Run second =
      run("c", {result("a", "F", Verdict::flaky), result("b", "S"), result("c", "I", Verdict::infrastructure)});
  second.schedule = "s2";
  second.manifest = "m2";
  flakecov::Run other = run("c", {result("d", "P")});
  other.options = "other";
  for (const auto& each : {first, second, other}) store_.record(each);

  const Baseline base = store_.baseline("c", "gcc", "").value();
  EXPECT_EQ(base.manifest, "m2");
  EXPECT_THAT(base.schedules, ElementsAre("s1", "s2"));
  EXPECT_EQ(base.tests.size(), 3U);
  EXPECT_EQ(base.tests.at({"", "a"}).verdict, Verdict::flaky);
  EXPECT_EQ(base.tests.at({"", "b"}).outcome, Outcome::passed);
  EXPECT_EQ(base.tests.at({"", "c"}).outcome, Outcome::passed);
  EXPECT_EQ(store_.baseline("c", "gcc", "unseen")->tests.size(), 1U);
}

TEST_F(StoreTest, AProvenFlakeIsKnownByItsMessageWithoutNumbers) {
  store_.record(
      run("c", {result("a", "F", Verdict::flaky, "took 12.5 ms at 0x7ffe"), result("b", "F", Verdict::suspect)}));
  EXPECT_TRUE(store_.was_proven_flaky({"", "a"}, "took 7 ms at 0xabc1"));
  EXPECT_FALSE(store_.was_proven_flaky({"", "a"}, "lost 7 ms at 0xabc1"));
  EXPECT_FALSE(store_.was_proven_flaky({"", "b"}, "boom"));
}

TEST_F(StoreTest, AnotherExitStatusOrSignalIsAnotherFailure) {
  store_.record(run(
      "c", {result("a", "F", Verdict::flaky, "exit status 1: 5 ms"), result("b", "F", Verdict::flaky, "signal 6")}));
  EXPECT_TRUE(store_.was_proven_flaky({"", "a"}, "exit status 1: 77 ms"));
  EXPECT_FALSE(store_.was_proven_flaky({"", "a"}, "exit status 3: 5 ms"));
  EXPECT_FALSE(store_.was_proven_flaky({"", "b"}, "signal 11"));
}

TEST_F(StoreTest, ALaterPassDoesNotEraseASuspect) {
  store_.record(run("c", {result("a", "F", Verdict::suspect), result("b", "F", Verdict::unknown)}));
  store_.record(run("c", {result("a", "P"), result("b", "P")}));
  const auto tests = store_.baseline("c", "gcc", "")->tests;
  EXPECT_EQ(tests.at({"", "a"}).verdict, Verdict::suspect);
  EXPECT_FALSE(tests.at({"", "a"}).is_steady);
  EXPECT_EQ(tests.at({"", "b"}).outcome, Outcome::passed);
}

TEST_F(StoreTest, FindsTheRunsOfATest) {
  store_.record(run("c1", {result("a", "FP"), result("b", "S")}));
  store_.record(run("c2", {result("a", "P"), result("b", "S")}));
  store_.record(run("c3", {result("b", "S")}));
  const auto runs = store_.runs_of("a", 1);
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_EQ(runs[0].commit, "c2");
  EXPECT_EQ(runs[0].tests.size(), 1U);
}

TEST_F(StoreTest, RemovingRunsKeepsTheBlobsThatOthersNeed) {
  flakecov::Run old = run("c1", {result("a", "P")});
  flakecov::Run recent = run("c2", {result("a", "P")}, some_monday + day);
  old.blobs = {store_.put_blob("old"), store_.put_blob("shared")};
  recent.manifest = store_.put_blob("shared");
  const std::string unneeded = store_.put_blob("");
  store_.record(old);
  store_.record(recent);
  store_.remove({store_.runs().front()});
  EXPECT_THAT(store_.base_commits("gcc"), ElementsAre("c2"));
  EXPECT_EQ(store_.blob(old.blobs[0]), std::nullopt);
  EXPECT_EQ(store_.blob(recent.manifest), "shared");
  EXPECT_EQ(store_.blob(unneeded), std::nullopt);
}

TEST_F(StoreTest, TheSaltIsFixedForAStore) {
  EXPECT_EQ(store_.salt(), Store(path_).salt());
  EXPECT_NE(store_.salt(), Store(folder_.path() / "other.db").salt());
}

TEST(RunFormat, RecordsCutShortAreRefused) {
  const flakecov::Run original = run("c", {result("a", "FP"), result("b", "P")});
  const std::string results = encode_results(original, {0, 1});
  for (size_t size = 0; size < results.size(); ++size) EXPECT_FALSE(decode_results(results.substr(0, size))) << size;
  const std::string details = encode_details(original);
  const auto identify = [&](const ResultSummary&) { return &original.tests[0].id; };
  for (size_t size = 0; size < details.size(); ++size) {
    flakecov::Run loaded;
    EXPECT_FALSE(decode_details(details.substr(0, size), decode_results(results).value(), identify, loaded)) << size;
  }
}

}  // namespace
}  // namespace flakecov::recorded
