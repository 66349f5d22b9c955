#include <csignal>

#include "tests/unit/runner/suite_fixture.h"

namespace flakecov {
namespace {

class CTestSuite : public SuiteFixture {
 protected:
  void define(const std::string& tests) { write_file(folder / "CTestTestfile.cmake", tests); }

  SuiteTest first_test() { return open_suite(settings, project, *this)->list().at(0); }

  // Of what is compared with the base, all but the command and the timeout.
  auto definition() {
    const SuiteTest test = first_test();
    return std::tuple(test.environment, test.properties, test.prerequisites);
  }

  void define_with(const std::string& properties) {
    define("add_test(one true)\nset_tests_properties(one PROPERTIES " + properties + ")");
  }
};

TEST_F(CTestSuite, TellsEveryEndingApart) {
  define(R"(
    add_test(passes true)
    add_test(fails sh -c "echo why; exit 3")
    add_test(crashes sh -c "kill -SEGV $$")
    add_test(hangs sh -c "echo so far; sleep 600")
    add_test(missing /no/such/program)
    add_test(disabled false)
    add_test(skips sh -c "exit 4")
    add_test(should_fail true)
    add_test(does_fail false)
    add_test(mismatch sh -c "echo a; exit 2")
    add_test(unconfigured NOT_AVAILABLE)
    set_tests_properties(hangs PROPERTIES TIMEOUT 0.5)
    set_tests_properties(disabled PROPERTIES DISABLED 1)
    set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 4)
    set_tests_properties(should_fail does_fail missing PROPERTIES WILL_FAIL 1)
    set_tests_properties(mismatch PROPERTIES PASS_REGULAR_EXPRESSION "b")
  )");
  auto ran = run_all();
  std::map<std::string, std::string> endings;
  for (const auto& [name, execution] : ran) {
    endings[name] = std::string(name_of(execution.outcome)) + (execution.failed_by_exit_code ? " by status" : "");
  }
  const std::map<std::string, std::string> expected{
      {"passes", "passed"},    {"fails", "failed by status"}, {"crashes", "crashed"},     {"hangs", "timed-out"},
      {"missing", "not-run"},  {"disabled", "skipped"},       {"skips", "skipped"},       {"should_fail", "failed"},
      {"does_fail", "passed"}, {"mismatch", "failed"},        {"unconfigured", "not-run"}};
  EXPECT_EQ(endings, expected);
  EXPECT_EQ(ran["fails"].exit_code, 3);
  EXPECT_EQ(ran["fails"].output, "why\n");
  EXPECT_EQ(ran["fails"].trace.damage, "");
  EXPECT_EQ(ran["crashes"].signal, SIGSEGV);
  EXPECT_EQ(ran["missing"].detail, "cannot run /no/such/program: No such file or directory");
  EXPECT_EQ(ran["mismatch"].detail, "Required regular expression not found. Regex=[b]");
  EXPECT_EQ(statuses.size(), ran.size());
}

TEST_F(CTestSuite, KeepsOddNamesAndArguments) {
  define(
      "add_test([=[a;b \"${x}\" ***Failed]=] printf \"[%s]\" \"x;y\" \"\" [=[${y}\\\"]=] \"\xff\")\n"
      "add_test(\"two\nlines é\" false)\n"
      "add_test(twin true)\n"
      "add_test(twin false)\n"
      "add_test(\"My/S.C/0x55e0c0de\" true --gtest_filter=My/S.C/2)\n");
  auto ran = run_all();
  EXPECT_EQ(ran.at("a;b \"${x}\" ***Failed").output, "[x;y][][${y}\\\"][\xff]");
  EXPECT_EQ(ran.at("a;b \"${x}\" ***Failed").outcome, Outcome::passed);
  EXPECT_EQ(ran.at("two\nlines é").outcome, Outcome::failed);
  EXPECT_EQ(ran.at("twin").outcome, Outcome::passed);
  EXPECT_EQ(ran.at("twin #2").outcome, Outcome::failed);
  EXPECT_EQ(ran.at("My/S.C/2").outcome, Outcome::passed);
}

TEST_F(CTestSuite, AddsTheFixturesOfASelection) {
  define(R"(
    add_test(cleanup rm made)
    add_test(user ./made)
    add_test(other true)
    add_test(setup cp /bin/true made)
    set_tests_properties(setup PROPERTIES FIXTURES_SETUP f)
    set_tests_properties(cleanup PROPERTIES FIXTURES_CLEANUP f)
    set_tests_properties(user PROPERTIES FIXTURES_REQUIRED f)
  )");
  settings.jobs = 4;
  EXPECT_THAT(suite().list().at(1).prerequisites, testing::ElementsAre("setup"));
  Words passed;
  for (const Execution& execution : suite().run({{"user"}}, {})) {
    if (execution.outcome == Outcome::passed) passed.push_back(execution.test.name);
  }
  EXPECT_THAT(passed, testing::ElementsAre("user", "cleanup", "setup"));
}

TEST_F(CTestSuite, CleanUpsAndDependentsWaitForEveryCopy) {
  define(R"cmake(
    add_test(cleanup rm made)
    add_test(after sh -c "test $(wc -l <log) = 3 && rm log")
    add_test([[a "b" ${c}]] sh -c "test -f made && echo $A$B | tee -a log")
    add_test(setup touch made)
    set_tests_properties(setup PROPERTIES FIXTURES_SETUP f)
    set_tests_properties(cleanup PROPERTIES FIXTURES_CLEANUP f)
    set_tests_properties(after PROPERTIES DEPENDS [[setup;a "b" ${c}]])
    set_tests_properties([[a "b" ${c}]] PROPERTIES FIXTURES_REQUIRED f ENVIRONMENT "A=1;B=2" LABELS "")
  )cmake");
  const Selection copy{"a \"b\" ${c}"};
  for (const int jobs : {1, 3}) {
    settings.jobs = jobs;
    const auto ran = suite().run({copy, copy, copy, {"after"}}, {});
    ASSERT_EQ(ran.size(), 6);
    for (const Execution& execution : ran) EXPECT_EQ(execution.outcome, Outcome::passed) << execution.test.name;
    for (int at = 0; at < 3; ++at) EXPECT_EQ(ran[at].output, "12\n");
  }
}

TEST_F(CTestSuite, SaysWhyADependentDidNotRun) {
  define(R"(
    add_test(setup false)
    add_test(user true)
    set_tests_properties(setup PROPERTIES FIXTURES_SETUP f)
    set_tests_properties(user PROPERTIES FIXTURES_REQUIRED f)
  )");
  const Execution user = run_all().at("user");
  EXPECT_EQ(user.outcome, Outcome::not_run);
  EXPECT_THAT(user.detail, testing::HasSubstr("setup"));
}

TEST_F(CTestSuite, HonoursFiltersLocksAndEnvironment) {
  define(R"(
    add_test(left_out false)
    add_test(locked sh -c "mkdir held && sleep 0.05 && rmdir held && echo $OWN $GIVEN")
    set_tests_properties(locked PROPERTIES RESOURCE_LOCK l ENVIRONMENT OWN=1)
  )");
  settings.test_args = {"-E", "left", "--output-on-failure", "-V"};
  settings.jobs = 3;
  EXPECT_EQ(suite().list().size(), 1);
  const auto ran = suite().run({{"locked"}, {"locked"}, {"locked"}}, {.environment = {{"GIVEN", "2"}}});
  ASSERT_EQ(ran.size(), 3);
  for (const Execution& execution : ran) EXPECT_EQ(execution.output, "1 2\n");
  const ProcessResult rerun = run_process({{"sh", "-c", suite().rerun_command({"locked"})}});
  EXPECT_THAT(rerun.output, testing::AllOf(testing::HasSubstr("1/1 Test"), testing::HasSubstr("100% tests passed")));
}

TEST_F(CTestSuite, BoundsOutputButSearchesAllOfIt) {
  define(R"(
    add_test(loud sh -c "echo first; head -c 300000000 /dev/zero; echo last")
    add_test(searched sh -c "yes | head -c 100000; echo needle; yes | head -c 1100000")
    set_tests_properties(searched PROPERTIES FAIL_REGULAR_EXPRESSION needle)
  )");
  auto ran = run_all();
  const std::string& output = ran["loud"].output;
  EXPECT_LT(output.size(), 2'000'000);
  EXPECT_TRUE(output.starts_with("first\n") && output.ends_with("last\n"));
  EXPECT_EQ(ran["searched"].outcome, Outcome::failed);
}

TEST_F(CTestSuite, AFixturesDaemonOutlivesIt) {
  define(R"(
    add_test(start sh -c "mkfifo ask answer; (read line <ask; echo $line >answer) >/dev/null 2>&1 &")
    add_test(use sh -c "echo hello >ask; cat answer")
    set_tests_properties(start PROPERTIES FIXTURES_SETUP f)
    set_tests_properties(use PROPERTIES FIXTURES_REQUIRED f)
    set_tests_properties(start use PROPERTIES TIMEOUT 60)
  )");
  auto ran = run_all();
  EXPECT_EQ(ran["start"].outcome, Outcome::passed);
  EXPECT_EQ(ran["use"].output, "hello\n");
}

TEST_F(CTestSuite, ATestMaySignalItsOwnGroup) {
  define(R"(add_test(group sh -c "trap '' USR1; kill -USR1 $PPID; kill -TERM $PPID; sleep 0.3"))");
  EXPECT_EQ(run_all().at("group").outcome, Outcome::passed);
}

TEST_F(CTestSuite, ListsAgainWhenAnythingBehindTheListChanges) {
  const auto names = [&] {
    Words found;
    for (const SuiteTest& test : open_suite(settings, project, *this)->list()) found.push_back(test.name);
    return join(found, " ");
  };
  const fs::path kept = folder / "Testing/Temporary/flakecov-listing";
  define(
      "add_test(one true)\ninclude(more.cmake OPTIONAL)\nfile(GLOB found data/*)\nif(found)\nadd_test(data "
      "true)\nendif()");
  fs::create_directory(folder / "data");
  EXPECT_EQ(names(), "one");
  fs::last_write_time(kept, fs::last_write_time(kept) - std::chrono::hours(1));
  const std::string stamp = file_stamp(kept);
  EXPECT_EQ(names(), "one");
  EXPECT_EQ(file_stamp(kept), stamp);

  write_file(folder / "more.cmake", "add_test(two true)");
  EXPECT_EQ(names(), "one two");
  write_file(folder / "more.cmake", "add_test(six true)");
  EXPECT_EQ(names(), "one six");
  write_file(folder / "data/file", "");
  EXPECT_EQ(names(), "one six data");
  write_file(folder / "CTestCustom.cmake", "set(CTEST_CUSTOM_TESTS_IGNORE six)");
  EXPECT_EQ(names(), "one data");
  settings.test_args = {"-R", "data"};
  EXPECT_EQ(names(), "data");

  settings.test_args = {};
  for (const char* script :
       {"string(RANDOM LENGTH 20 name)",
        "execute_process(COMMAND date +%s%N OUTPUT_VARIABLE name OUTPUT_STRIP_TRAILING_WHITESPACE)"}) {
    define(script + std::string("\nadd_test(${name} true)"));
    const std::string first = names();
    EXPECT_NE(names(), first);
  }
}

TEST_F(CTestSuite, KeepsTheTimesByWhichCTestOrdersTests) {
  define("add_test(one true)");
  run_all();
  run_all();
  EXPECT_THAT(read_file(folder / "Testing/Temporary/CTestCostData.txt"), testing::StartsWith("one 2 "));
}

TEST_F(CTestSuite, ComparesEveryPropertyThatIsNotKnownToBeHarmless) {
  define("add_test(one true)");
  const auto plain = definition();
  EXPECT_THAT(first_test().properties, testing::IsEmpty());
  for (const char* property : {"RESOURCE_LOCK db", "RESOURCE_GROUPS gpus:1", "RUN_SERIAL ON", "PROCESSORS 2", "COST 5",
                               "PROCESSOR_AFFINITY ON", "TIMEOUT_SIGNAL_NAME SIGINT", "OF_A_LATER_VERSION \"a;b\""}) {
    define_with(property);
    EXPECT_NE(definition(), plain) << property;
  }
  for (const char* property : {"LABELS fast", "DEF_SOURCE_LINE a.cpp:3", "WILL_FAIL OFF", "PROCESSORS 1",
                               "ATTACHED_FILES a:b:c", "TIMEOUT 9"}) {
    define_with(property);
    EXPECT_EQ(definition(), plain) << property;
  }
}

TEST_F(CTestSuite, ComparesGlobalSettingsThatAreNotKnownToBeHarmless) {
  define("add_test(one true)");
  const auto plain = definition();
  const auto differs_with = [&](const char* file, const char* text) {
    write_file(folder / file, text);
    const bool differs = definition() != plain;
    fs::remove(folder / file);
    return differs;
  };
  EXPECT_FALSE(differs_with("DartConfiguration.tcl", "Site: host\nGITCommand: /bin/git\n# Note: none\nEmpty: "));
  EXPECT_TRUE(differs_with("DartConfiguration.tcl", "OfALaterVersion: 1"));
  EXPECT_FALSE(differs_with("CTestCustom.cmake", "list(APPEND CTEST_CUSTOM_WARNING_EXCEPTION a)"));
  for (const char* text : {"set(CTEST_CUSTOM_TESTS_IGNORE other)", "set(CTEST_CUSTOM_PRE_TEST true)", "set(ENV{A} 1)",
                           "unset(ENV{HOME})", "file(WRITE data 1)"}) {
    EXPECT_TRUE(differs_with("CTestCustom.ctest", text)) << text;
  }
  settings.test_args = {"-j3", "-R", "one", "-V", "--output-junit", "out.xml", "--no-tests=error", "--test-load", "9"};
  EXPECT_EQ(definition(), plain);
  for (const Words& arguments : {Words{"--schedule-random"}, {"-C", "Debug"}, {"--overwrite", "Key=1"}, {"-FC", "f"}}) {
    settings.test_args = arguments;
    EXPECT_NE(definition(), plain) << arguments[0];
  }
}

TEST_F(CTestSuite, KnowsWhichTimeoutApplies) {
  define("add_test(one true)");
  write_file(folder / "DartConfiguration.tcl", "TimeOut: 1500");
  EXPECT_EQ(first_test().timeout_seconds, 0);
  write_file(folder / "DartConfiguration.tcl", "TimeOut: 40");
  EXPECT_EQ(first_test().timeout_seconds, 40);
  write_file(folder / "CTestConfiguration.ini", "TimeOut: 30");
  EXPECT_EQ(first_test().timeout_seconds, 30);
  settings.test_args = {"--timeout", "20"};
  EXPECT_EQ(first_test().timeout_seconds, 20);
  define_with("TIMEOUT 50");
  EXPECT_EQ(first_test().timeout_seconds, 50);
  define_with("TIMEOUT 0");
  EXPECT_EQ(first_test().timeout_seconds, 0);
}

TEST_F(CTestSuite, FindsAndComparesTheResourceSpec) {
  const auto offer = [&](const char* file, const std::string& id) {
    write_file(folder / file, R"({"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": ")" + id + "\"}]}]}");
  };
  define(R"(
    add_test(one printenv CTEST_RESOURCE_GROUP_0_GPUS)
    set_tests_properties(one PROPERTIES RESOURCE_GROUPS gpus:1)
    set(CTEST_RESOURCE_SPEC_FILE own.json)
  )");
  offer("own.json", "a");
  const auto before = definition();
  EXPECT_EQ(run_all().at("one").output, "id:a,slots:1\n");
  offer("own.json", "b");
  EXPECT_NE(definition(), before);
  offer("given.json", "a");
  settings.test_args = {"--resource-spec-file", "given.json"};
  EXPECT_EQ(definition(), before);
}

TEST_F(CTestSuite, ComparesVariablesThatScriptsSetWithoutWhatTheyInherit) {
  write_file(folder / "CTestCustom.cmake", "set(ENV{PATH} \"/a:$ENV{PATH}\")\nset(ENV{FIRST} 1)");
  define("set(ENV{PATH} \"/b:$ENV{PATH}\")\nadd_test(one printenv FIRST PATH)");
  const SuiteTest test = suite().list().at(0);
  const std::string path = "/b:/a:" + environment_value("PATH");
  EXPECT_EQ(test.environment.at("PATH"), "/b:/a:$penv{PATH}");
  EXPECT_EQ(suite().environment_of(test).at("PATH"), path);
  EXPECT_EQ(run_all().at("one").output, "1\n" + path + "\n");
}

TEST_F(CTestSuite, RunsHooksInTheBuildFolderAndAgainOnDemand) {
  write_file(folder / "CTestCustom.cmake", R"(
    set(CTEST_CUSTOM_PRE_TEST [[touch a\ b "c d"]] "sh -c 'test -f ready'")
    set(CTEST_CUSTOM_POST_TEST "grep -c Passed Testing/Temporary/LastTest.log")
  )");
  define(R"(add_test(one ls "a b" "c d"))");
  auto ran = run_all();
  EXPECT_THAT(ran["one"].test.prerequisites, testing::ElementsAre("CTEST_CUSTOM_PRE_TEST", "CTEST_CUSTOM_PRE_TEST #2"));
  EXPECT_EQ(ran["CTEST_CUSTOM_PRE_TEST"].trace.damage, "");
  EXPECT_EQ(ran["CTEST_CUSTOM_PRE_TEST #2"].outcome, Outcome::failed);
  EXPECT_EQ(ran["one"].detail, "CTEST_CUSTOM_PRE_TEST #2 failed before it");
  EXPECT_EQ(ran["CTEST_CUSTOM_POST_TEST"].outcome, Outcome::not_run);

  write_file(folder / "ready", "");
  Words passed;
  for (const Execution& execution : suite().run({{"CTEST_CUSTOM_PRE_TEST #2"}, {"one"}}, {})) {
    if (execution.outcome == Outcome::passed) passed.push_back(execution.test.name);
  }
  EXPECT_THAT(passed, testing::ElementsAre("CTEST_CUSTOM_PRE_TEST #2", "one", "CTEST_CUSTOM_PRE_TEST",
                                           "CTEST_CUSTOM_POST_TEST"));
  EXPECT_EQ(suite().run({{"CTEST_CUSTOM_POST_TEST"}}, {}).at(0).output, "1\n");
}

TEST_F(CTestSuite, EachCopyOfAHookHasItsOwnRound) {
  write_file(folder / "CTestCustom.cmake", "set(CTEST_CUSTOM_POST_TEST \"rm made\")");
  define("add_test(one touch made)");
  run_all();
  const auto ran = suite().run(std::vector<Selection>(3, {"CTEST_CUSTOM_POST_TEST"}), {});
  ASSERT_EQ(ran.size(), 6);
  for (const Execution& execution : ran) EXPECT_EQ(execution.outcome, Outcome::passed) << execution.test.name;
}

TEST_F(CTestSuite, RefusesAnEmptySuiteAndHiddenRepeats) {
  EXPECT_THAT([&] { suite().list(); }, refusal_with("no tests found"));
  define("add_test(one true)");
  settings.test_args = {"--repeat", "until-pass:3"};
  EXPECT_THAT([&] { suite().list(); }, refusal_with("--retries"));
}

}  // namespace
}  // namespace flakecov
