#include "runner/suite/case_selection.h"

#include <gmock/gmock.h>

#include "runtime/frameworks.h"

namespace flakecov {
namespace {

using testing::ElementsAre;

class CaseSelection : public testing::Test {
 protected:
  // The tag lies across the end of the first piece that is read.
  SuiteTest test_of(std::string_view framework, Words arguments = {}) {
    const std::string name(framework);
    write_file(folder.path() / name, std::string((1 << 18) - 20, 'x') + "flakecov-listener:" + name + '\0');
    arguments.insert(arguments.begin(), "./" + name);
    return {.command = arguments, .directory = folder.path()};
  }

  const TemporaryFolder folder;
};

TEST_F(CaseSelection, EveryFrameworkWithAListenerCanPickCases) {
  for (const Framework& framework : frameworks) {
    EXPECT_EQ(select_cases(test_of(framework.name), {.cases = {"a"}}).words.size(), 2) << framework.name;
  }
}

TEST_F(CaseSelection, AScriptRunsWhole) {
  EXPECT_THAT(select_cases(test_of("script"), {.framework = "googletest", .cases = {"a"}}).words,
              ElementsAre("./script"));
}

TEST_F(CaseSelection, ReplacesTheCommandsOwnFilter) {
  EXPECT_THAT(select_cases(test_of("googletest", {"--gtest_filter=*"}), {.cases = {"A.b", "A.c"}, .repeats = 3}).words,
              ElementsAre("./googletest", "--gtest_repeat=3", "--gtest_filter=A.b:A.c"));
  EXPECT_THAT(select_cases(test_of("boost-test", {"-t", "s", "--", "own"}), {.cases = {"s/a"}}).words,
              ElementsAre("./boost-test", "--run_test=s/a", "--", "own"));
}

TEST_F(CaseSelection, DropsTheRangeOfDoctest) {
  const SuiteTest test = test_of("doctest", {"--first=2", "-l=3", "--dt-last=3", "--test-case=*", "-f=data.txt"});
  EXPECT_THAT(select_cases(test, {.cases = {"a"}}).words, ElementsAre("./doctest", "-f=data.txt", "--dt-test-case=a"));
}

TEST_F(CaseSelection, AListTooLongForOneArgumentGoesIntoAFileOrIsDropped) {
  const Selection many{.cases = Words(20'000, "Suite.Case")};
  const fs::path list = folder.path() / "list";
  EXPECT_EQ(select_cases(test_of("googletest"), many, list).words.back(), "--gtest_flagfile=" + list.string());
  EXPECT_EQ(read_file(list), "--gtest_filter=" + join(many.cases, ":") + "\n");
  EXPECT_THAT(select_cases(test_of("doctest"), many, list).words, ElementsAre("./doctest"));
}

}  // namespace
}  // namespace flakecov
