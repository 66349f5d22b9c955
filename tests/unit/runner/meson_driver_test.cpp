#include "tests/unit/runner/suite_fixture.h"

namespace flakecov {
namespace {

class MesonSuite : public SuiteFixture {
 protected:
  void define(const std::string& tests, const std::string& name = "p") {
    write_file(folder / "meson.build", "project('" + name + "')\nsh = find_program('sh')\n" + tests);
    shell("rm -rf build; meson setup build");
    project.system = "meson";
    project.build_dir = folder / "build";
  }
};

TEST_F(MesonSuite, TellsEveryEndingApart) {
  define(R"(
    test('passes', sh, args: ['-c', 'echo $OWN'], env: ['OWN=1'])
    test('fails: é', sh, args: ['-c', 'printf "\\377"; exit 3'])
    test('crashes', sh, args: ['-c', 'kill -SEGV $$'])
    test('hangs', sh, args: ['-c', 'sleep 600'], timeout: 1)
    test('skips', sh, args: ['-c', 'exit 77'])
    test('should_fail', sh, args: ['-c', 'true'], should_fail: true)
    test('tap', sh, args: ['-c', 'echo 1..1; echo not ok 1'], protocol: 'tap')
    test('twin', sh, args: ['-c', 'true'], suite: 'a')
    test('twin', sh, args: ['-c', 'false'], suite: 'b')
  )");
  auto ran = run_all();
  std::map<std::string, std::string> endings;
  for (const auto& [name, execution] : ran) {
    endings[name] = std::string(name_of(execution.outcome)) + (execution.failed_by_exit_code ? " by status" : "");
    EXPECT_EQ(execution.trace.damage, "") << name;
  }
  const std::map<std::string, std::string> expected{{"passes", "passed"},
                                                    {"fails_ é", "failed by status"},
                                                    {"crashes", "crashed"},
                                                    {"hangs", "timed-out"},
                                                    {"skips", "skipped"},
                                                    {"should_fail", "failed"},
                                                    {"tap", "failed"},
                                                    {"p:a / twin", "passed"},
                                                    {"p:b / twin", "failed by status"}};
  EXPECT_EQ(endings, expected);
  EXPECT_EQ(ran["passes"].output, "1\n");
}

TEST_F(MesonSuite, HonoursFiltersAndRunsATestTwice) {
  define(R"(
    test('one', sh, args: ['-c', 'echo x >>count; wc -l <count'], suite: 'quick')
    test('two', sh, args: ['-c', 'false'], suite: 'quick')
    test('one', sh, args: ['-c', 'false'], suite: 'slow')
  )");
  settings.test_args = {"--suite", "quick", "one"};
  ASSERT_EQ(suite().list().size(), 1);
  const auto ran = suite().run({{"p:quick / one"}, {"p:quick / one"}}, {});
  ASSERT_EQ(ran.size(), 2);
  EXPECT_EQ(ran[0].output + ran[1].output, "1\n2\n");
}

TEST_F(MesonSuite, ComparesWhatMesonsListLeavesOut) {
  define(R"(
    appended = environment()
    appended.append('A', '1')
    test('plain', sh, env: ['A=1'])
    test('harmless', sh, env: ['A=1'], suite: 'quick', verbose: true)
    test('should_fail', sh, env: ['A=1'], should_fail: true)
    test('priority', sh, env: ['A=1'], priority: -1)
    test('serial', sh, env: ['A=1'], is_parallel: false)
    test('appended', sh, env: appended)
  )");
  for (const SuiteTest& test : suite().list()) {
    EXPECT_EQ(test.properties.size() == 1, test.name == "plain" || test.name == "harmless") << test.name;
  }
}

TEST_F(MesonSuite, AppliesTestSetUps) {
  define(R"(
    add_test_setup('usual', is_default: true, env: ['A=1', 'B=1'], timeout_multiplier: 3, exe_wrapper: ['env', 'C=3'])
    add_test_setup('bare')
    test('one', sh, args: ['-c', 'echo $A$B$C'], env: ['B=2'], timeout: 20)
  )");
  const Execution usual = run_all().at("one");
  EXPECT_EQ(usual.output, "123\n");
  EXPECT_EQ(usual.test.timeout_seconds, 60);
  EXPECT_EQ(usual.test.environment.at("A"), "1");
  EXPECT_EQ(usual.test.command.at(1), "C=3");

  settings.test_args = {"--setup", "bare", "--wrapper", "env C=4", "-t", "2", "--test-args", "last"};
  const Execution bare = open_suite(settings, project, *this)->run({{"one"}}, {}).at(0);
  EXPECT_EQ(bare.output, "24\n");
  EXPECT_EQ(bare.test.timeout_seconds, 40);
  EXPECT_EQ(bare.test.command.back(), "last");
}

TEST_F(MesonSuite, RunsOneTestUntraced) {
  define("test('one', sh, args: ['-c', 'echo $LD_PRELOAD'])");
  const auto ran = suite().run({{.test = "one", .untraced = true}, {"one"}}, {});
  EXPECT_THAT(ran.at(0).output, testing::Not(testing::HasSubstr("watcher")));
  EXPECT_THAT(ran.at(1).output, testing::HasSubstr("watcher"));
}

TEST_F(MesonSuite, PicksTestsWhoseNamesLookLikePatterns) {
  define(R"(
    test('parse [utf8]', sh, args: ['-c', 'echo brackets'])
    test('*', sh, args: ['-c', 'echo star'])
    test('parse u', sh, args: ['-c', 'touch ran'])
  )",
         "My Project [2]");
  const auto ran = suite().run({{"parse [utf8]"}, {"*"}}, {});
  EXPECT_EQ(ran.at(0).output + ran.at(1).output, "brackets\nstar\n");
  shell(suite().rerun_command({"parse [utf8]"}) + " | grep brackets");
  EXPECT_FALSE(fs::exists(folder / "build/ran"));
}

}  // namespace
}  // namespace flakecov
