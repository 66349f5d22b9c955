#include "tests/unit/runner/suite_fixture.h"

namespace flakecov {
namespace {

class MesonSuite : public SuiteFixture {
 protected:
  void define(const std::string& tests) {
    write_file(folder / "meson.build", "project('p')\nsh = find_program('sh')\n" + tests);
    shell("meson setup build");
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

}  // namespace
}  // namespace flakecov
