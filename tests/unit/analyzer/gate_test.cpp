#include "analyzer/history/gate.h"

#include <cmath>
#include <deque>
#include <random>

#include "analyzer/history/metrics.h"
#include "analyzer/history/upkeep.h"
#include "tests/unit/analyzer/recorded_runs.h"

namespace flakecov::recorded {
namespace {

using testing::HasSubstr;

class Gate : public testing::Test {
 protected:
  Gate() { store_.record(run("first", {result("old", "P")})); }

  void repeat(int count, const TestResult& test, int64_t step = day / 4, bool new_commits = true) {
    for (int index = 0; index < count; ++index) {
      now_ += step;
      store_.record(run(new_commits ? std::to_string(now_) : "same", {test}, now_));
    }
  }

  flakecov::Run gated(const TestResult& test) const {
    flakecov::Run next = run("next", {test}, now_);
    apply_gate(next, store_, policy_);
    return next;
  }

  bool blocks(const std::string& name) const { return gated(result(name, "F", Verdict::suspect)).tests[0].blocking; }

  Store store_;
  GatePolicy policy_;
  int64_t now_ = some_monday;
};

TEST_F(Gate, ByDefaultEveryTestBlocksAndStatsShowWhatWouldBe) {
  repeat(5, result("new", "P"));
  EXPECT_TRUE(blocks("new"));
  EXPECT_TRUE(blocks("unseen"));
  const TestMetrics test = compute_stats(Timeline(store_), policy_, {}, 7, now_).tests.at(0);
  EXPECT_EQ(std::tuple(test.state, test.would_be, test.clean_runs_needed),
            std::tuple(GateState::gating, GateState::probation, 26));
}

TEST_F(Gate, ANewTestNeeds31CleanRuns) {
  policy_.probation = true;
  EXPECT_TRUE(blocks("old"));
  EXPECT_FALSE(blocks("new"));
  repeat(30, result("new", "P"));
  EXPECT_FALSE(blocks("new"));
  repeat(1, result("new", "P"));
  EXPECT_TRUE(blocks("new"));

  record_gate_changes(store_, policy_, now_);
  record_gate_changes(store_, policy_, now_);
  ASSERT_EQ(store_.gate_changes().size(), 2U);
  EXPECT_EQ(store_.gate_changes()[1].reason, "promoted after 31 runs over 7 days");
}

TEST_F(Gate, PromotionNeedsThreeCommitsAndThreeDays) {
  policy_.probation = true;
  repeat(40, result("hasty", "P"), 60);
  repeat(40, result("idle", "P"), day, false);
  EXPECT_FALSE(blocks("hasty"));
  EXPECT_FALSE(blocks("idle"));
  repeat(1, result("hasty", "P"));
  repeat(2, result("idle", "P"));
  EXPECT_TRUE(blocks("hasty"));
  EXPECT_TRUE(blocks("idle"));
}

TEST_F(Gate, TheFirstRunOfAStoreGates) {
  flakecov::Run first = run("c", {result("a", "F", Verdict::unknown)});
  apply_gate(first, Store(), {.probation = true});
  EXPECT_TRUE(first.tests[0].blocking);
}

TEST_F(Gate, ATestThatLeansOnRetriesIsDemotedAndEarnsItsPlaceBack) {
  policy_.demote = true;
  repeat(10, result("old", "FF"));
  repeat(10, result("old", "F", Verdict::flaky));
  repeat(2, result("old", "FP"));
  EXPECT_TRUE(blocks("old"));
  repeat(1, result("old", "FP"));
  repeat(30, result("old", "P"));
  EXPECT_FALSE(blocks("old"));
  repeat(1, result("old", "P"));
  EXPECT_TRUE(blocks("old"));
}

TEST_F(Gate, PruningNeitherPromotesNorDemotes) {
  policy_.probation = true;
  repeat(31, result("promoted", "P"));
  repeat(5, result("waiting", "P"));
  record_gate_changes(store_, policy_, now_);
  store_.remove(prunable_runs(store_, now_, 1));
  ASSERT_EQ(store_.runs().size(), 1U);
  EXPECT_FALSE(blocks("waiting"));
  EXPECT_TRUE(blocks("promoted"));
  EXPECT_TRUE(blocks("old"));
}

TEST_F(Gate, AQuarantinedTestCannotBlockUntilItsLastDayIsOver) {
  policy_.quarantine = {{{"", "old"}, "races", "ana", "2024-01-01"}};
  now_ += day - 1;
  EXPECT_FALSE(blocks("old"));
  EXPECT_TRUE(blocks("other"));
  record_gate_changes(store_, policy_, now_);
  now_ += 1;
  EXPECT_TRUE(blocks("old"));
  record_gate_changes(store_, policy_, now_);
  ASSERT_EQ(store_.gate_changes().size(), 2U);
  EXPECT_EQ(store_.gate_changes()[1].reason, "its quarantine expired");
}

TEST_F(Gate, AChangeThatBreaksAQuarantinedTestIsCalledOut) {
  policy_.quarantine = {{{"", "old"}, "races", "ana", "2999-01-01"}};
  for (int round = 0; round < 5; ++round) {
    repeat(1, result("old", "FP"));
    repeat(3, result("old", "P"));
  }
  TestResult failure = result("old", "FF", Verdict::suspect);
  EXPECT_TRUE(gated(result("old", "FFFFF", Verdict::likely_flaky)).notes.empty());
  failure.changes = {{"a.cpp", 1}};
  EXPECT_TRUE(gated(failure).notes.empty());
  repeat(1, failure);
  EXPECT_THAT(gated(result("old", "FF", Verdict::still_failing)).notes.at(0), HasSubstr("failed 4 times in a row"));
}

// 2,000 tests that fail at `rate`, as the gate sees them run by run.
class GateSimulation {
 public:
  static constexpr uint32_t test_count = 2000;

  GateSimulation(double rate, const GatePolicy& policy) : fails_(rate) {
    flakecov::Run all = run("c", {});
    for (uint32_t test = 0; test <= test_count; ++test) all.tests.push_back(result(std::to_string(test), "P"));
    store_.record(all);
    probation.emplace(policy, timeline_.emplace(store_));
    probation->observe(runs_.emplace_back(run("first", {})), {{{.test = test_count, .passes = 1}}});
  }

  void step() {
    RunSummary summary;
    for (uint32_t test = 0; test < test_count; ++test) {
      summary.results.push_back({.test = test, .passes = 1, .failures = fails_(random_) ? 1U : 0U});
    }
    const int64_t time = some_monday + std::ssize(runs_) * day;
    probation->observe(runs_.emplace_back(run(std::to_string(time), {}, time)), summary);
  }

  std::optional<Probation> probation;

 private:
  Store store_;
  std::optional<Timeline> timeline_;
  std::deque<flakecov::Run> runs_;
  std::mt19937 random_{7};
  std::bernoulli_distribution fails_;
};

double share_promoted_before_rejection(double rate) {
  GateSimulation simulation(rate, {.probation = true});
  std::map<uint32_t, bool> promoted;
  while (promoted.size() < GateSimulation::test_count) {
    simulation.step();
    for (uint32_t test = 0; test < GateSimulation::test_count; ++test) {
      const Standing& standing = simulation.probation->standing(test);
      if (!standing.on_probation || standing.score >= std::log(19.0) - 1e-9)
        promoted.emplace(test, !standing.on_probation);
    }
  }
  return 1.0 * std::ranges::count_if(promoted, [](const auto& entry) { return entry.second; }) / promoted.size();
}

double share_demoted(double rate, int runs) {
  GateSimulation simulation(rate, {.demote = true});
  for (int count = 0; count < runs; ++count) simulation.step();
  std::set<TestId> demoted;
  for (const GateChange& change : simulation.probation->changes()) demoted.insert(change.test);
  return 1.0 * demoted.size() / GateSimulation::test_count;
}

// Wald bounds each error by 0.05 / 0.95. One more point covers two standard errors of the simulation.
TEST(GateErrorRates, ProbationErrsAsRarelyAsWaldPromises) {
  const double bad_promoted = share_promoted_before_rejection(0.10);
  const double good_rejected = 1 - share_promoted_before_rejection(0.01);
  EXPECT_LT(bad_promoted, 0.063);
  EXPECT_LT(good_rejected, 0.063);
  RecordProperty("bad_promoted", std::to_string(bad_promoted));
  RecordProperty("good_rejected", std::to_string(good_rejected));
}

TEST(GateErrorRates, DemotionTellsBadTestsFromGoodOnes) {
  const double good_demoted = share_demoted(0.01, 200);
  const double bad_demoted = share_demoted(0.10, 200);
  EXPECT_LT(good_demoted, 0.05);
  EXPECT_GT(bad_demoted, 0.95);
  RecordProperty("good_demoted", std::to_string(good_demoted));
  RecordProperty("bad_demoted", std::to_string(bad_demoted));
}

}  // namespace
}  // namespace flakecov::recorded
