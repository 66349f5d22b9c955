#include <random>

#include "runner/judge/shards.h"
#include "tests/unit/runner/scripted_run.h"

namespace flakecov {
namespace {

class JudgeRetries : public ScriptedRun {
 protected:
  JudgeRetries() : all(add("all", {"S.a", "S.b", "S.c"})), plain(add("plain")) { record_base(); }

  void print(const std::string& output) {
    plain.adjust = [output](Execution& it) { it.output = output; };
  }

  ScriptedTest& all;
  ScriptedTest& plain;
};

TEST_F(JudgeRetries, LikelyFlakyGetsOneRetryBehindItsPredecessors) {
  all.cases[0] = {"S.a", fails_once, {changed}};
  all.cases[1].outcomes = fails_once;
  plain.own.outcomes = fails_once;
  run();
  ASSERT_EQ(suite.calls.size(), 2);
  ASSERT_EQ(suite.calls[1].first.size(), 1);
  EXPECT_EQ(suite.calls[1].first[0].cases, (Words{"S.a", "S.b"}));
  EXPECT_EQ(verdict("S.b"), "flaky-on-retry");
  EXPECT_EQ(result("S.b").attempts.at(1).strategy, "fresh-process");
  EXPECT_EQ(verdict("S.a"), "suspect");  // it only set the scene
  EXPECT_EQ(verdict("plain"), "flaky");
}

TEST_F(JudgeRetries, ACrashInTheRetryDoesNotLaunderAPolluter) {
  all.cases[0].slots = {changed};
  all.cases[1].outcomes = {Outcome::passed, Outcome::crashed};
  all.cases[2].outcomes = fails_once;
  run();
  EXPECT_EQ(verdict("S.c"), "likely-flaky");
}

TEST_F(JudgeRetries, ZeroForbidsEveryRerunAndOverridesPickTests) {
  all.cases[0] = {"S.a", fails, {changed}};
  plain.own.outcomes = fails;
  settings.retry_overrides = {{"S.*", 3}};
  settings.retries = 0;
  run();
  EXPECT_EQ(suite.calls.size(), 1);
  settings.retries = 1;
  run();
  EXPECT_EQ(result("S.a").attempts.size(), 4);
  EXPECT_EQ(result("plain").attempts.size(), 2);
}

TEST_F(JudgeRetries, StrategiesEscalate) {
  all.cases[0] = {"S.a", fails, {weakly_changed}};
  settings.retry_strategies = {RetryStrategy::same_process, RetryStrategy::fresh_process, RetryStrategy::clean};
  settings.reset_command = "echo reset >> resets";
  run();
  ASSERT_EQ(suite.calls.size(), 4);
  EXPECT_EQ(suite.calls[1].first[0].repeats, 2);
  EXPECT_EQ(suite.calls[2].first[0].repeats, 1);
  EXPECT_TRUE(suite.calls[3].second.serial);
  EXPECT_TRUE(suite.calls[3].second.environment.contains("TMPDIR"));
  EXPECT_EQ(read_file(in_repository("resets")), "reset\n");
  EXPECT_EQ(verdict("S.a"), "likely-flaky");
}

TEST_F(JudgeRetries, ASuspectIsRetriedOnceItsFailureWasProvenAFlake) {
  plain.own = {.outcomes = fails_once, .slots = {changed}};
  project.dirty = true;
  run();
  EXPECT_EQ(verdict("plain"), "suspect");
  plain.own.slots.clear();
  run();
  plain.own.slots = {changed};
  run();
  EXPECT_EQ(verdict("plain"), "flaky-on-retry");
  EXPECT_EQ(result("plain").changes.size(), 1);
  print("another failure");
  run();
  EXPECT_EQ(verdict("plain"), "suspect");
}

TEST_F(JudgeRetries, AFlakeThatStoppedShortOfTheChangeRunsOnceMore) {
  project.modules[0].slots = {changed};
  plain.own.outcomes = fails;
  plain.adjust = [&](Execution& it) {
    if (plain.own.runs == 2) it.trace.intervals[0].slots = {changed};
  };
  run();
  EXPECT_EQ(verdict("plain"), "suspect");
  settings.retries = 0;
  run();
  EXPECT_EQ(verdict("plain"), "flaky");
  EXPECT_THAT(result("plain").notes.at(0), testing::HasSubstr("did not test the change"));
  settings.retries.reset();
  all.cases[0].slots = {changed};
  run();
  EXPECT_EQ(result("plain").attempts.size(), 1);
}

TEST_F(JudgeRetries, WhatAFlakyFixtureHeldUpGetsItsTurn) {
  ScriptedTest& user = add("user");
  user.test.prerequisites = {"plain"};
  record_base();
  plain.own.outcomes = fails_once;
  user.own.outcomes = {Outcome::not_run, Outcome::passed};
  run();
  EXPECT_EQ(verdict("user"), "none");
  EXPECT_EQ(judged.status, ExitStatus::ok);
  settings.retries = 0;
  run();
  EXPECT_EQ(verdict("user"), "unknown");
}

TEST_F(JudgeRetries, ACrashDoesNotHideWhatFailsAtExitInTheRetry) {
  all.cases[1].slots = {changed};
  all.cases[2].outcomes = {Outcome::crashed, Outcome::passed};
  all.own.outcomes = fails;
  run();
  EXPECT_EQ(verdict("S.c"), "flaky-on-retry");
  EXPECT_EQ(verdict("all"), "suspect");
}

TEST_F(JudgeRetries, AFailedEnvironmentIsRetriedAndHasItsOwnStatus) {
  plain.own.outcomes = fails;
  print("write: No space left on device");
  run();
  EXPECT_EQ(verdict("plain"), "infrastructure");
  EXPECT_EQ(result("plain").attempts.size(), 2);
  EXPECT_TRUE(result("plain").attempts[0].infrastructure);
  EXPECT_EQ(judged.status, ExitStatus::infrastructure);
  settings.allowed = {Verdict::infrastructure};
  run();
  EXPECT_EQ(judged.status, ExitStatus::ok);
  plain.own.slots = {changed};
  run();
  EXPECT_EQ(verdict("plain"), "suspect");
  EXPECT_FALSE(result("plain").attempts.at(1).infrastructure);
}

TEST_F(JudgeRetries, WhatOnlyTheEnvironmentHeldUpKeepsItsStatus) {
  ScriptedTest& user = add("user");
  user.test.prerequisites = {"plain", "all"};
  record_base();
  plain.own.outcomes = fails;
  print("Network is unreachable");
  user.own.outcomes = {Outcome::not_run};
  for (const std::set<Verdict>& allowed : {std::set<Verdict>(), {Verdict::infrastructure}}) {
    settings.allowed = allowed;
    run();
    EXPECT_EQ(verdict("user"), "unknown");
    EXPECT_EQ(result("user").doubt_code, "held-up");
    EXPECT_EQ(judged.status, ExitStatus::infrastructure);
  }
  all.cases[0].outcomes = fails;
  run();
  EXPECT_EQ(verdict("S.a"), "flaky");
  EXPECT_EQ(judged.status, ExitStatus::blocked);
}

TEST_F(JudgeRetries, HealthAndResetCommandsThatHangAreStopped) {
  plain.own.outcomes = fails;
  settings.health_command = "test -e ill && exit 1; touch ill; sleep 600";
  settings.reset_command = "sleep 600";
  settings.health_timeout_seconds = settings.reset_timeout_seconds = 1;
  settings.retry_strategies = {RetryStrategy::clean};
  run();
  EXPECT_EQ(verdict("plain"), "infrastructure");
  EXPECT_EQ(result("plain").attempts.size(), 2);
  EXPECT_THAT(judged.run.notes, testing::ElementsAre(testing::HasSubstr("reset command was stopped after 1 s")));
}

TEST_F(JudgeRetries, AnIsolatedCaseIsRetriedBehindTheCaseThatWroteItsFile) {
  settings.isolate = true;
  all.cases[0] = {.name = "S.a", .slots = {changed}, .files = {{Access::replace, in_repository("spoilt")}}};
  all.cases[2] = {.name = "S.c", .outcomes = fails, .files = {{Access::read, in_repository("spoilt")}}};
  settings.retries = 2;
  run();
  for (const size_t round : {1, 2}) {
    const auto& [selections, conditions] = suite.calls.at(round);
    EXPECT_THAT(selections, testing::ElementsAre(testing::Field(&Selection::cases, Words{"S.a"}),
                                                 testing::Field(&Selection::cases, Words{"S.c"})));
    EXPECT_TRUE(conditions.serial);
  }
}

TEST_F(JudgeRetries, AProgramThatIsRetriedItselfStillSetsTheSceneForAnother) {
  all.cases[0] = {"S.a", fails, {weakly_changed}};
  all.cases[2] = {.name = "S.c", .slots = {changed}, .files = {{Access::replace, in_repository("spoilt")}}};
  plain.own = {.outcomes = fails, .files = {{Access::read, in_repository("spoilt")}}};
  run();
  EXPECT_EQ(all.cases[2].runs, 2);
}

TEST_F(JudgeRetries, ChangedCodeThatStarvesALaterCaseIsNoInfrastructure) {
  all.cases[0].slots = {changed};
  all.cases[1].outcomes = fails;
  all.adjust = [](Execution& it) { it.output = "[ RUN      ] S.b\nToo many open files\n"; };
  run();
  EXPECT_EQ(verdict("S.b"), "likely-flaky");
}

TEST_F(JudgeRetries, AnotherCasesOutputIsNoSymptom) {
  all.cases[1].outcomes = fails;
  all.adjust = [](Execution& it) { it.output = "[ RUN      ] S.a\nNo route to host\n[ RUN      ] S.b\nwrong\n"; };
  run();
  EXPECT_EQ(verdict("S.b"), "flaky");
}

TEST_F(JudgeRetries, UsersNameTheirOwnSymptoms) {
  plain.own.outcomes = fails;
  print("starting\nlicence server 12 is down\n");
  const Settings defaults = settings;
  const auto verdict_with = [&](const auto& edit) {
    settings = defaults;
    edit();
    run();
    return verdict("plain");
  };
  EXPECT_EQ(verdict_with([&] { settings.health_command = "true"; }), "flaky");
  EXPECT_EQ(verdict_with([&] { settings.health_command = "false"; }), "infrastructure");
  EXPECT_EQ(verdict_with([&] { settings.infrastructure_exit_codes = {1}; }), "infrastructure");
  EXPECT_EQ(verdict_with([&] { settings.infrastructure_patterns = {R"(^licence server \d+)"}; }), "infrastructure");
  EXPECT_THROW(verdict_with([&] { settings.infrastructure_patterns = {"("}; }), Error);
}

TEST_F(JudgeRetries, MassFailureAmongUnreachedTestsIsInfrastructure) {
  for (int i = 0; i < 12; ++i) add("t" + std::to_string(i));
  record_base();
  for (int i = 0; i < 9; ++i) suite.tests.at("t" + std::to_string(i)).own.outcomes = fails;
  run();
  EXPECT_EQ(verdict("t0"), "flaky");
  suite.tests.at("t9").own.outcomes = fails;
  run();
  EXPECT_EQ(verdict("t0"), "infrastructure");
}

TEST_F(JudgeRetries, ShardsThatShareAStoreStillRunEachTestOnce) {
  std::mt19937 random(3);
  for (int i = 0; i < 20; ++i) add("t" + std::to_string(i)).adjust = [&](Execution& it) { it.seconds = random() % 50; };
  record_base();
  std::multiset<std::string> names;
  settings.shard_count = 3;
  for (settings.shard = 1; settings.shard <= 3; ++settings.shard) {
    run();
    EXPECT_TRUE(judged.run.vanished.empty());
    for (const Selection& selection : suite.calls.at(0).first) names.insert(selection.test);
  }
  EXPECT_EQ(names.size(), suite.tests.size());
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), suite.tests.size());
}

TEST(Shards, EveryTestHasOneShardAndManyAreSpreadEvenly) {
  std::mt19937 random(4);
  for (int count = 1; count <= 7; ++count) {
    std::vector<int> loads(count);
    for (int test = 0; test < 500 * count; ++test) {
      const std::string name = "test" + std::to_string(random());
      int holders = 0;
      for (int index = 1; index <= count; ++index) {
        if (!Shard{index, count}.holds(name)) continue;
        ++holders;
        ++loads[index - 1];
      }
      ASSERT_EQ(holders, 1);
    }
    EXPECT_THAT(loads, testing::Each(testing::AllOf(testing::Gt(400), testing::Lt(600))));
  }
}

}  // namespace
}  // namespace flakecov
