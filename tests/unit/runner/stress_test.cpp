#include <gtest/gtest.h>

#include <random>

#include "runner/stress/edited_tests.h"
#include "runner/stress/statistics.h"

namespace flakecov {
namespace {

TEST(StressStatistics, TheCountIsTheFewestThatReachTheConfidence) {
  EXPECT_EQ(runs_to_detect(0.01), 299);
  EXPECT_EQ(runs_to_detect(0.05), 59);
  EXPECT_EQ(runs_to_detect(1), 1);
  EXPECT_EQ(runs_to_detect(1e-300), 1'000'000'000);
}

TEST(StressStatistics, TheExactTestGivesTheTextbookChances) {
  EXPECT_NEAR(chance_of_excess({4, 4}, {4, 0}), 1.0 / 70, 1e-12);
  EXPECT_NEAR(chance_of_excess({4, 3}, {4, 1}), 17.0 / 70, 1e-12);
  EXPECT_NEAR(chance_of_excess({}, {4, 1}), 1, 1e-12);
}

TEST(StressStatistics, EqualRatesAreSeldomToldApart) {
  std::mt19937 engine(1);
  int false_alarms = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::binomial_distribution<int> failures(48, (trial % 50 + 1) / 100.0);
    false_alarms += fails_more({48, failures(engine)}, {48, failures(engine)}) ? 1 : 0;
  }
  EXPECT_LE(false_alarms, 4);
}

TEST(TextOfCase, EndsAtItsOwnBrace) {
  const std::string own = "TEST(\"a {\", X{}) {\n  f('}', \"\\\"}\", R\"x(}\")x\", 1'0); // }\n  /* } */ { }\n}";
  EXPECT_EQ(text_of_case("int before;\n" + own + "\nint after() {}\n", 2, 0), own);
}

TEST(TextOfCase, WithNoBodyEndsAtTheNextCase) {
  EXPECT_EQ(text_of_case("CASE(a, 1)\nCASE(b) {}\n", 1, 2), "CASE(a, 1)");
  EXPECT_EQ(text_of_case("CASE(a) { /* never closed", 1, 0), "CASE(a) { /* never closed");
  EXPECT_EQ(text_of_case("one line", 9, 0), "");
}

}  // namespace
}  // namespace flakecov
