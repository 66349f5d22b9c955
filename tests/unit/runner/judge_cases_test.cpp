#include "tests/unit/runner/scripted_run.h"

namespace flakecov {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class JudgeCases : public ScriptedRun {
 protected:
  JudgeCases() : all(add("all", {"S.a", "S.b", "S.c"})) { record_base(); }

  void fail_every_case() {
    for (ScriptedStep& step : all.cases) step.outcomes = fails;
  }

  ScriptedTest& all;
};

TEST_F(JudgeCases, AHitIsDirectForItsCaseAndIndirectForLaterOnes) {
  fail_every_case();
  all.cases[1].slots = {changed};
  run();
  EXPECT_EQ(verdict("S.a"), "flaky");
  EXPECT_EQ(verdict("S.b"), "suspect");
  EXPECT_EQ(verdict("S.c"), "likely-flaky");
  EXPECT_EQ(verdict("all"), "none");
  EXPECT_TRUE(result("all").holds_cases);
  EXPECT_EQ(result("S.b").id.program, "t");
  EXPECT_EQ(result("S.b").changes.at(0).line, 7);
  EXPECT_EQ(result("S.b").rerun, "rerun all S.b");
  EXPECT_EQ(judged.status, ExitStatus::blocked);
  EXPECT_EQ(judged.runner_status, 8);
}

TEST_F(JudgeCases, APassSaysWhatAFailureWouldHaveBeen) {
  all.cases[1].slots = {weakly_changed};
  run();
  EXPECT_EQ(result("S.a").if_failed, Verdict::flaky);
  EXPECT_EQ(result("S.b").if_failed, Verdict::likely_flaky);
  EXPECT_EQ(result("S.b").changes.size(), 1);
  EXPECT_THAT(judged.run.untested_changes, ElementsAre(project.probes[0].change));
}

TEST_F(JudgeCases, StartUpCodeAndModuleDoubtsReachEveryCase) {
  all.cases[2].outcomes = fails;
  project.modules[0].doubts = {{"unparsed-unit", "why", "remedy"}};
  run();
  EXPECT_EQ(result("S.c").doubt_code, "unparsed-unit");
  all.own.slots = {changed};
  run();
  EXPECT_EQ(verdict("S.c"), "suspect");
}

TEST_F(JudgeCases, ABindingBelongsToItsCaseOrElseToAll) {
  fail_every_case();
  project.modules[0].bindings = {{{"t.cpp", 3, "class"}, in_repository("t.cpp"), 19, 21}};
  run();
  EXPECT_EQ(verdict("S.a"), "flaky");
  EXPECT_EQ(verdict("S.b"), "suspect");
  EXPECT_EQ(verdict("S.c"), "likely-flaky");
  project.modules[0].bindings[0].file = in_repository("other.cpp");
  run();
  EXPECT_EQ(verdict("S.a"), "suspect");
}

TEST_F(JudgeCases, ARemovedPredecessorIsNeverFlaky) {
  all.cases.erase(all.cases.begin());
  fail_every_case();
  for (const bool isolate : {false, true}) {
    settings.isolate = isolate;
    run();
    EXPECT_EQ(verdict("S.b"), "likely-flaky");
    EXPECT_THAT(judged.run.vanished, ElementsAre(TestId{"t", "S.a"}));
  }
}

TEST_F(JudgeCases, IsolationKeepsAnEarlierCaseFromCloudingTheVerdict) {
  all.cases[0].slots = {changed};
  all.cases[2].outcomes = fails;
  settings.isolate = true;
  run();
  EXPECT_EQ(verdict("S.c"), "flaky");
  EXPECT_EQ(suite.calls.at(0).first.size(), 3);
  EXPECT_EQ(judged.status, ExitStatus::ok);
}

TEST_F(JudgeCases, ACaseKeepsItsIdentityWhenItIsDiscovered) {
  suite.tests.clear();
  for (const std::string name : {"S.a", "S.b"}) {
    ScriptedTest& one = add("ctest " + name, {name});
    one.test.command = {program, "--gtest_filter=" + name, "--gtest_also_run_disabled_tests"};
    one.test.properties["SKIP_REGULAR_EXPRESSION"] = "SKIPPED";
    one.cases[0].outcomes = fails;
  }
  run();
  EXPECT_EQ(verdict("S.a"), "flaky");
  EXPECT_EQ(verdict("S.b"), "likely-flaky");  // it may have leant on S.a
  EXPECT_THAT(judged.run.vanished, ElementsAre(TestId{"t", "S.c"}));
}

TEST_F(JudgeCases, ANewCaseIsSuspectAndOneSkippedAtTheBaseIsUnknown) {
  all.cases[0].outcomes = {Outcome::skipped};
  run();
  EXPECT_THAT(judged.run.newly_skipped, ElementsAre(TestId{"t", "S.a"}));
  commit();
  all.cases.push_back({"S.new"});
  fail_every_case();
  run();
  EXPECT_EQ(verdict("S.new"), "suspect");
  EXPECT_EQ(result("S.a").doubt_code, "no-base-result");
}

TEST_F(JudgeCases, AfterACrashTheRestStillRun) {
  all.cases[0].outcomes = {Outcome::crashed};
  all.cases[2] = {"S.c", fails, {changed}};
  run();
  EXPECT_EQ(verdict("S.a"), "flaky");
  EXPECT_EQ(result("S.b").outcome, Outcome::passed);
  EXPECT_EQ(verdict("S.c"), "suspect");
  EXPECT_THAT(suite.calls.at(1).first.at(0).cases, ElementsAre("S.b", "S.c"));
}

TEST_F(JudgeCases, AFlakeDoesNotHideALeakAtExit) {
  all.cases[0].outcomes = fails;
  all.cases[1].slots = {changed};
  all.adjust = [](Execution& it) { it.output = "ok\n==1==ERROR: LeakSanitizer: leaks\n #0 f\nSUMMARY: 8 bytes\nbye"; };
  run();
  EXPECT_EQ(verdict("S.a"), "flaky");
  EXPECT_EQ(verdict("all"), "suspect");
  EXPECT_EQ(result("all").sanitizer_report, "==1==ERROR: LeakSanitizer: leaks\n #0 f\nSUMMARY: 8 bytes");
}

TEST_F(JudgeCases, AFlakeDoesNotHideChangedExitCode) {
  all.cases[0].outcomes = fails;
  all.adjust = [](Execution& it) { it.trace.intervals.back().slots = {changed}; };
  run();
  EXPECT_EQ(verdict("all"), "suspect");
}

TEST_F(JudgeCases, AFailureAtExitIsNotFlakyOnceTheLastCaseIsGone) {
  all.own.outcomes = fails;
  run();
  EXPECT_EQ(verdict("all"), "flaky");
  all.cases.pop_back();
  run();
  EXPECT_EQ(verdict("all"), "likely-flaky");
}

TEST_F(JudgeCases, CasesThatAFailedSetUpSkipsAreRunOrElseBlock) {
  all.own.outcomes = fails_once;
  all.cases[2].outcomes = {Outcome::skipped, Outcome::passed};
  all.adjust = [](Execution& it) { it.trace.processes[0].failed_outside_cases = is_failure(it.outcome); };
  run();
  EXPECT_EQ(result("S.c").outcome, Outcome::passed);
  EXPECT_EQ(judged.status, ExitStatus::ok);
  settings.retries = 0;
  run();
  EXPECT_EQ(result("S.c").outcome, Outcome::passed);
  all.own.outcomes = fails;
  all.cases[2].outcomes = {Outcome::skipped};
  run();
  EXPECT_EQ(result("S.c").doubt_code, "not-run");
}

TEST_F(JudgeCases, FailuresThatTheRunnerExpectsDoNotBlock) {
  all.cases[0] = {"S.a", fails, {changed}};
  all.adjust = [](Execution& it) { it.outcome = Outcome::passed; };
  run();
  EXPECT_EQ(judged.status, ExitStatus::ok);
  EXPECT_TRUE(judged.run.vanished.empty());
  EXPECT_THAT(result("all").notes, ElementsAre(HasSubstr("S.a")));
}

TEST_F(JudgeCases, ACaseThatExitsWithZeroBlocks) {
  all.cases[1].outcomes = {Outcome::crashed};
  all.adjust = [](Execution& it) {
    it.outcome = Outcome::passed;
    it.signal = 0;
  };
  run();
  EXPECT_EQ(result("S.b").doubt_code, "never-finished");
  EXPECT_EQ(result("S.c").outcome, Outcome::passed);
}

TEST_F(JudgeCases, CasesOfAProgramThatNeverStartedBlock) {
  all.own.outcomes = fails;
  all.adjust = [](Execution& it) { it.trace.processes.clear(); };
  run();
  EXPECT_EQ(verdict("all"), "flaky");
  EXPECT_EQ(result("S.a").doubt_code, "not-run");
  all.own.slots = {changed};
  run();
  EXPECT_EQ(verdict("all"), "suspect");
  EXPECT_EQ(judged.run.tests.size(), 1);
}

TEST_F(JudgeCases, APassElsewhereIsNoRetry) {
  add("again", {"S.a"});
  all.cases[0] = {"S.a", fails, {changed}};
  run();
  EXPECT_EQ(verdict("S.a"), "suspect");
  EXPECT_EQ(result("S.a").attempts.size(), 1);
}

TEST_F(JudgeCases, AChangedDefinitionIsAChangeAndItsValuesStayOutOfTheStore) {
  all.test.environment["API_TOKEN"] = "hunter2hunter2";
  all.cases[0].outcomes = fails;
  all.adjust = [](Execution& it) { it.output = "using hunter2hunter2"; };
  run();
  EXPECT_EQ(result("S.a").changes.at(0).kind, "test-definition");
  EXPECT_EQ(result("S.a").attempts[0].output, "using ***");
  EXPECT_FALSE(contains(store.blob(judged.run.schedule).value(), "hunter2"));
}

TEST_F(JudgeCases, AShorterTimeoutMattersOnlyToATimeout) {
  all.test.timeout_seconds = 1;
  all.cases[0].outcomes = fails;
  all.cases[2].outcomes = {Outcome::timed_out};
  run();
  EXPECT_EQ(verdict("S.a"), "flaky");
  EXPECT_EQ(verdict("S.c"), "suspect");
}

TEST_F(JudgeCases, TheScheduleIsTheSameFromRunToRunAndFromFolderToFolder) {
  const std::string before = judged.run.schedule;
  all.test.directory = settings.build_dir = project.build_dir = folder.path() / "elsewhere";
  all.test.command[0] = project.modules[0].path = folder.path() / "elsewhere/t";
  run();
  EXPECT_EQ(judged.run.schedule, before);
}

TEST_F(JudgeCases, ATrustedBaseNeedsNoResultsButOverridesNoFailure) {
  project.trust_base = true;
  all.cases[1].outcomes = fails;
  all.cases[2] = {"S.c", fails, {changed}};
  run();
  commit();
  run();
  EXPECT_EQ(verdict("S.c"), "still-failing");
  project.base = "unrecorded";
  run();
  EXPECT_EQ(verdict("S.b"), "flaky");
  project.modules[0].changes = {{"t.cpp", 1, "test-order", "a test is gone", true}};
  run();
  EXPECT_EQ(verdict("S.b"), "likely-flaky");
}

TEST_F(JudgeCases, StillFailingIsExcusedOnlyIfTheTargetBranchIsBroken) {
  all.cases[0] = {"S.a", fails, {changed}};
  run();
  run();
  git({"checkout", "-q", "-b", "topic"});
  commit();
  all.cases[1] = {"S.b", fails, {changed}};
  run();
  commit();
  settings.allowed = {Verdict::still_failing};
  settings.target = "main";
  run();
  EXPECT_EQ(verdict("S.a"), "still-failing");
  EXPECT_FALSE(result("S.a").blocking);
  EXPECT_EQ(verdict("S.b"), "still-failing");
  EXPECT_TRUE(result("S.b").blocking);
}

}  // namespace
}  // namespace flakecov
