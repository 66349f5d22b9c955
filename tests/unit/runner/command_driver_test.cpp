#include "tests/unit/runner/suite_fixture.h"

namespace flakecov {
namespace {

class CommandSuite : public SuiteFixture {
 protected:
  CommandSuite() { project.system = "command"; }
};

TEST_F(CommandSuite, IsOneTestWithTheBuildsEnvironment) {
  settings.test_command = {"sh", "-c", "pwd; echo $GIVEN; exit 2"};
  project.test_environment = {{"GIVEN", "yes"}};
  const auto ran = run_all();
  ASSERT_EQ(ran.size(), 1);
  const Execution& execution = ran.at("sh -c 'pwd; echo $GIVEN; exit 2'");
  EXPECT_EQ(execution.output, folder.string() + "\nyes\n");
  EXPECT_TRUE(execution.failed_by_exit_code);
  EXPECT_THAT(execution.trace.unwatched_programs, testing::IsEmpty());
}

TEST_F(CommandSuite, RefusesAMissingCommand) {
  EXPECT_THAT([&] { suite().list(); }, refusal_with("give the test command"));
  settings.test_command = {"./no-such-program"};
  EXPECT_THAT([&] { run_all(); }, refusal_with("cannot run ./no-such-program"));
}

TEST_F(CommandSuite, TracesEachAutomakeTestAndGoesOnAfterAFailure) {
  write_file(folder / "configure.ac",
             "AC_INIT(p, 1)\nAM_INIT_AUTOMAKE(foreign)\nAC_CONFIG_FILES(Makefile a/Makefile b/Makefile)\nAC_OUTPUT\n");
  write_file(folder / "Makefile.am", "SUBDIRS = a b\n");
  write_file(folder / "a/Makefile.am",
             "TESTS = fails skips expected\nXFAIL_TESTS = expected\nLOG_COMPILER = sh\n"
             "AM_TESTS_ENVIRONMENT = OWN=1; export OWN;\n");
  write_file(folder / "b/Makefile.am", "TESTS = later\nLOG_COMPILER = sh\n");
  write_file(folder / "a/fails", "echo own=$OWN; test -e mended");
  write_file(folder / "a/skips", "exit 77");
  write_file(folder / "a/expected", "false");
  write_file(folder / "b/later", "true");
  shell("aclocal && automake --add-missing && autoconf && ./configure");
  settings.test_command = {"make", "check"};

  auto ran = run_all();
  std::map<std::string, Outcome> outcomes;
  for (const auto& [name, execution] : ran) {
    outcomes[name] = execution.outcome;
    EXPECT_THAT(execution.trace.unwatched_programs, testing::IsEmpty()) << name;
  }
  const std::map<std::string, Outcome> expected{{"make check", Outcome::passed},
                                                {"a/fails", Outcome::failed},
                                                {"a/skips", Outcome::skipped},
                                                {"a/expected", Outcome::passed},
                                                {"b/later", Outcome::passed}};
  EXPECT_EQ(outcomes, expected);
  const FileAccess look{Access::miss, folder / "a/mended"};
  EXPECT_THAT(ran["a/fails"].trace.intervals.at(0).files, testing::Contains(look));
  EXPECT_THAT(ran["make check"].trace.intervals.at(0).files, testing::Not(testing::Contains(look)));
  EXPECT_THAT(ran["a/fails"].test.environment, testing::ElementsAre(testing::Key("OWN"), testing::Key("srcdir")));
  EXPECT_THAT(read_file(folder / "a/fails.trs"), testing::HasSubstr(":test-result: FAIL"));
  EXPECT_THAT(run_process({{"sh", "-c", suite().rerun_command({"a/fails"})}}).output, testing::HasSubstr("own=1"));

  write_file(folder / "a/mended", "");
  const auto again = suite().run({{"a/fails"}}, {});
  ASSERT_EQ(again.size(), 1);
  EXPECT_EQ(again[0].outcome, Outcome::passed);
  EXPECT_EQ(again[0].output, "own=1\n");
}

}  // namespace
}  // namespace flakecov
