#include "analyzer/history/stats_report.h"
#include "analyzer/rate_interval.h"
#include "tests/unit/analyzer/recorded_runs.h"

namespace flakecov::recorded {
namespace {

using testing::HasSubstr;

class Metrics : public testing::Test {
 protected:
  // Runs an hour apart, the last of them now, each at a commit of its own.
  void record(int count, const std::function<std::vector<TestResult>(int)>& tests_of) {
    for (int index = 0; index < count; ++index) {
      store_.record(run("c" + std::to_string(index), tests_of(index), now_ - (count - 1 - index) * 3600));
    }
  }

  Stats stats(int days = 7) const { return compute_stats(Timeline(store_), gate_, alerts_, days, now_); }

  TestMetrics of(const std::string& name, int days = 7) const {
    for (const TestMetrics& test : stats(days).tests) {
      if (test.id.name == name) return test;
    }
    throw std::out_of_range(name);
  }

  Store store_;
  GatePolicy gate_;
  AlertPolicy alerts_;
  int64_t now_ = some_monday + 200 * day;
};

TEST_F(Metrics, ReliabilityAndStabilityGiveTheFourPriorities) {
  record(40, [](int index) {
    return std::vector{result("retries", index % 2 ? "FP" : "P"), result("bug", "FF"), result("clean", "P"),
                       result("once", index == 3 ? "FP" : "P"), result("failed once", index == 3 ? "F" : "P")};
  });
  const auto figures = [&](const std::string& name) {
    return std::tuple(of(name).reliability(), of(name).stability(), of(name).priority.value_or(0));
  };
  EXPECT_EQ(figures("retries"), std::tuple(50.0, 100.0, 1));
  EXPECT_EQ(figures("bug"), std::tuple(100.0, 0.0, 2));
  EXPECT_EQ(figures("once"), std::tuple(97.5, 100.0, 3));
  EXPECT_EQ(figures("failed once"), std::tuple(100.0, 97.5, 4));
  EXPECT_EQ(figures("clean"), std::tuple(100.0, 100.0, 0));
  EXPECT_EQ(stats().tests.front().id.name, "retries");
  EXPECT_EQ(of("retries").retry_seconds, 10);
}

TEST_F(Metrics, InfrastructureSkipsAndStressCountInNeither) {
  const std::vector<TestResult> results = {result("a", "P"), result("a", "II", Verdict::infrastructure),
                                           result("a", "IP"), result("a", "S")};
  record(4, [&](int index) { return std::vector{results[index]}; });
  flakecov::Run stress = run("c", {result("a", "FP")}, now_);
  stress.kind = RunKind::stress;
  store_.record(stress);
  EXPECT_EQ(of("a").runs, 2);
  EXPECT_EQ(of("a").reliability(), 100);
  EXPECT_EQ(of("a").stability(), 100);
  EXPECT_EQ(of("a").infrastructure, 1);
}

TEST_F(Metrics, AFlakeProvenByCoverageIsAFlakeAndNoBug) {
  record(10, [](int index) { return std::vector{index % 2 ? result("a", "F", Verdict::flaky) : result("a", "P")}; });
  EXPECT_EQ(of("a").flake_rate(), 0.5);
  EXPECT_EQ(of("a").reliability(), 100);
  EXPECT_EQ(of("a").priority, 1);
  EXPECT_EQ(stats().block_chance.no_retry, 0.5);
  EXPECT_EQ(stats().block_chance.flakecov, 0);
}

TEST_F(Metrics, SeverityGrowsWithFrequencyRecencyAndBlocking) {
  record(100, [](int index) {
    const auto when = [](bool fails) { return fails ? "FP" : "P"; };
    return std::vector{result("often", when(index >= 80)), result("late", when(index >= 95)),
                       result("early", when(index < 5)), result("held", when(index >= 80))};
  });
  gate_.quarantine = {{{"", "held"}, "why", "who", "2999-01-01"}};
  EXPECT_NEAR(of("often").severity, 100 * std::sqrt(0.2) * 1.2, 1e-9);
  EXPECT_GT(of("often").severity, of("late").severity);
  EXPECT_GT(of("late").severity, of("early").severity);
  EXPECT_EQ(of("held").severity, of("often").severity / 2);
}

TEST_F(Metrics, AWindowHoldsOnlyItsOwnRuns) {
  for (const int age : {100, 60, 20, 1}) store_.record(run("c", {result("a", "P")}, now_ - age * day));
  EXPECT_EQ(of("a", 7).runs, 1);
  EXPECT_EQ(of("a", 30).runs, 2);
  EXPECT_EQ(of("a", 90).runs, 3);
  EXPECT_EQ(stats().older_runs, 3);
}

TEST_F(Metrics, ManyRareFlakesBlockMostChanges) {
  record(100, [](int index) {
    std::vector<TestResult> tests(150);
    for (int test = 0; test < 150; ++test) {
      tests[test] = result(std::to_string(test), test % 100 == index ? "FP" : "P");
      if (index % 10 == 0) tests[test].changes = {{"a.cpp", 1}};
    }
    return tests;
  });
  const BlockChance chance = stats().block_chance;
  EXPECT_NEAR(chance.no_retry, 0.78, 0.005);
  EXPECT_NEAR(chance.one_retry, 0.015, 0.0005);
  EXPECT_NEAR(chance.flakecov, 0.0015, 0.00005);
}

TEST_F(Metrics, FailuresAreGroupedAndTheOnsetIsFound) {
  store_.record(run("last year", {result("a", "FP")}, some_monday));
  record(10, [](int index) {
    return std::vector{
        result("a", index < 6 ? "P" : "FP", {}, index == 7 ? "refused" : "took " + std::to_string(index))};
  });
  const TestMetrics test = of("a");
  ASSERT_EQ(test.groups.size(), 2U);
  EXPECT_EQ(test.groups[0].count, 3);
  EXPECT_EQ(test.groups[0].message, "took 9");
  EXPECT_EQ(test.onset->last_clean, "c5");
  EXPECT_EQ(test.onset->first_flake, "c6");
}

TEST_F(Metrics, AnImportedCaseJoinsItsTestButARunnersTestStaysHidden) {
  flakecov::Run imported = run("c0", {result("Suite.Case", "FP")}, now_ - day);
  imported.kind = RunKind::import;
  store_.record(imported);
  flakecov::Run real = run("c1", {result("Suite.Case", "P"), result("Suite.Case", "F")}, now_);
  real.tests[0].id.program = "unit_tests";
  real.tests[1].holds_cases = true;
  store_.record(real);
  ASSERT_EQ(stats().tests.size(), 1U);
  EXPECT_EQ(of("Suite.Case").id.program, "unit_tests");
  EXPECT_EQ(of("Suite.Case").reliability(), 50);
}

TEST_F(Metrics, ThresholdsRaiseAlerts) {
  record(10, [](int index) { return std::vector{result("a", index % 2 ? "FP" : "P"), result("b", "F")}; });
  EXPECT_TRUE(stats().alerts.empty());
  alerts_ = {.min_reliability = 51, .min_stability = 90, .max_flake_rate = 50, .max_severity = 90};
  gate_.quarantine = {{{"", "a"}, "why", "who", "2001-01-01"}};
  std::vector<std::string> raised;
  for (const Alert& alert : stats().alerts) raised.push_back(alert.test + " " + alert.kind);
  EXPECT_THAT(raised, testing::ElementsAre("a reliability", "b stability", "b severity", "a quarantine-expired"));
  alerts_.min_runs = 11;
  EXPECT_EQ(stats().alerts.size(), 1U);
}

TEST_F(Metrics, ANameInCsvStaysText) {
  record(1, [](int) { return std::vector{result("=SUM(\"a\",1)", "P")}; });
  EXPECT_THAT(stats_csv(stats()), HasSubstr("\r\n\"'=SUM(\"\"a\"\",1)\",,1,100.0,100.0,"));
}

TEST(RateInterval, HoldsNearZero) {
  EXPECT_EQ(rate_interval(0, 100).low, 0);
  EXPECT_NEAR(rate_interval(0, 100).high, 0.0370, 1e-4);
  EXPECT_NEAR(rate_interval(5, 10).low, 0.2366, 1e-4);
  EXPECT_NEAR(rate_interval(5, 10).high, 0.7634, 1e-4);
}

}  // namespace
}  // namespace flakecov::recorded
