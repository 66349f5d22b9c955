#include "analyzer/verdict.h"

#include <gmock/gmock.h>

#include <random>

namespace flakecov {
namespace {

const Change strong_change{"src/a.cpp", 12, "statement", "the statement differs"};
const Change weak_change{"src/a.cpp", 30, "moved-line", "its line moved", true};
const Doubt some_doubt{"unparsed-unit", "Clang cannot parse b.cpp", "Mend it."};

Evidence clean_failure() { return {.attempts = {Outcome::failed}, .at_base = AtBase::passed}; }

Evidence random_evidence(std::mt19937& random) {
  const auto one_in = [&](unsigned n) { return random() % n == 0; };
  Evidence evidence{.at_base = one_in(2) ? AtBase::passed : static_cast<AtBase>(random() % 6)};
  for (unsigned n = 1 + random() % 3; n > 0; --n) evidence.attempts.push_back(static_cast<Outcome>(random() % 6));
  for (auto* changes : {&evidence.direct, &evidence.indirect}) {
    if (one_in(4)) changes->push_back(weak_change);
    if (one_in(4)) changes->push_back(strong_change);
  }
  if (one_in(4)) evidence.doubts.push_back(some_doubt);
  if (one_in(4)) evidence.infrastructure = "the disk is full";
  if (one_in(4)) evidence.unproven = "ci.env changed";
  return evidence;
}

TEST(Verdict, EachRuleGivesWayToTheOnesAboveIt) {
  Evidence evidence = clean_failure();
  EXPECT_EQ(judge(evidence).verdict, Verdict::flaky);
  evidence.unproven = "ci.env changed";
  EXPECT_TRUE(judge(evidence).awaits_confirmation);
  evidence.infrastructure = "the disk is full";
  EXPECT_EQ(judge(evidence).verdict, Verdict::infrastructure);
  evidence.indirect = {strong_change};
  EXPECT_EQ(judge(evidence).verdict, Verdict::likely_flaky);
  EXPECT_FALSE(judge(evidence).awaits_confirmation);
  evidence.doubts = {some_doubt};
  EXPECT_EQ(judge(evidence).verdict, Verdict::unknown);
  EXPECT_EQ(judge(evidence).doubt_code, "unparsed-unit");
  evidence.direct = {weak_change, strong_change};
  EXPECT_EQ(judge(evidence).verdict, Verdict::suspect);
  EXPECT_THAT(judge(evidence).reason, testing::HasSubstr("src/a.cpp:12"));
  evidence.at_base = AtBase::failed;
  EXPECT_EQ(judge(evidence).verdict, Verdict::still_failing);
  evidence.attempts.push_back(Outcome::passed);
  EXPECT_EQ(judge(evidence).verdict, Verdict::flaky_on_retry);
}

TEST(Verdict, OnlyAPassAtTheBaseAllowsFlaky) {
  for (const auto& [at_base, verdict] : {std::pair{AtBase::no_base, Verdict::unknown},
                                         {AtBase::no_result, Verdict::unknown},
                                         {AtBase::absent, Verdict::suspect},
                                         {AtBase::flaked, Verdict::likely_flaky}}) {
    EXPECT_EQ(judge({.attempts = {Outcome::crashed}, .at_base = at_base}).verdict, verdict);
  }
}

TEST(Verdict, AWeakChangeMakesItLikelyFlaky) {
  Evidence evidence = clean_failure();
  evidence.direct = {weak_change};
  EXPECT_EQ(judge(evidence).verdict, Verdict::likely_flaky);
}

TEST(Verdict, PassesAndSkipsHaveNoneButATestThatNeverRanIsUnknown) {
  EXPECT_FALSE(judge({.attempts = {Outcome::passed}, .direct = {strong_change}}).verdict);
  EXPECT_FALSE(judge({.attempts = {Outcome::skipped}, .doubts = {some_doubt}}).verdict);
  EXPECT_EQ(judge({.attempts = {Outcome::not_run}, .at_base = AtBase::passed}).doubt_code, "not-run");
}

TEST(Verdict, StandingAtTheBase) {
  EXPECT_EQ(standing_at_base(Outcome::passed, Verdict::flaky_on_retry), AtBase::passed);
  EXPECT_EQ(standing_at_base(Outcome::failed, Verdict::flaky), AtBase::flaked);
  EXPECT_EQ(standing_at_base(Outcome::failed, Verdict::likely_flaky), AtBase::failed);
  EXPECT_EQ(standing_at_base(Outcome::crashed, Verdict::infrastructure), AtBase::no_result);
  EXPECT_EQ(standing_at_base(Outcome::not_run, Verdict::unknown), AtBase::no_result);
  EXPECT_EQ(standing_at_base(Outcome::skipped, std::nullopt), AtBase::no_result);
}

TEST(VerdictProperty, FlakyKeepsThePromiseAndEveryVerdictHasAReason) {
  std::mt19937 random(1);
  int flakes = 0;
  for (int i = 0; i < 20000; ++i) {
    const Evidence evidence = random_evidence(random);
    const Judgement judgement = judge(evidence);
    ASSERT_EQ(judgement.verdict.has_value(), !judgement.reason.empty());
    ASSERT_TRUE(judgement.verdict || !is_failure(evidence.attempts.back()));
    ASSERT_EQ(judgement.verdict == Verdict::unknown, !judgement.doubt_code.empty());
    if (judgement.verdict != Verdict::flaky) continue;
    ++flakes;
    ASSERT_EQ(evidence.at_base, AtBase::passed);
    ASSERT_TRUE(evidence.direct.empty() && evidence.indirect.empty() && evidence.doubts.empty());
    ASSERT_TRUE(evidence.unproven.empty() && evidence.infrastructure.empty());
  }
  EXPECT_GT(flakes, 100);
}

TEST(VerdictProperty, AddingADoubtOrAHitNeverClears) {
  std::mt19937 random(2);
  for (int i = 0; i < 20000; ++i) {
    Evidence evidence = random_evidence(random);
    const auto before = judge(evidence).verdict;
    const unsigned choice = random() % 5;
    if (choice == 4) {
      evidence.doubts.push_back(some_doubt);
    } else {
      (choice < 2 ? evidence.direct : evidence.indirect).push_back(choice % 2 == 0 ? strong_change : weak_change);
    }
    const auto after = judge(evidence).verdict;
    ASSERT_EQ(before.has_value(), after.has_value());
    // Exit status 4 invites a rerun, so whatever points at the change replaces it.
    ASSERT_NE(after, Verdict::infrastructure);
    ASSERT_TRUE(before == Verdict::infrastructure || after <= before);
    ASSERT_NE(after, Verdict::flaky);
    ASSERT_TRUE(!before || !blocks(*before) || blocks(*after));
  }
}

}  // namespace
}  // namespace flakecov
