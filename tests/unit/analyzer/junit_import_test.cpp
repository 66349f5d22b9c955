#include "analyzer/history/junit_import.h"

#include "analyzer/history/calendar.h"
#include "support/text.h"
#include "tests/unit/analyzer/recorded_runs.h"

namespace flakecov::recorded {
namespace {

using testing::HasSubstr;
using Outcomes = std::map<std::string, std::string>;

class JunitImport : public testing::Test {
 protected:
  static fs::path sample(const std::string& tool) { return FLAKECOV_TESTS_DIR "/fixtures/junit/" + tool + ".xml"; }

  fs::path saved(const std::string& xml, const std::string& name = "report.xml") const {
    write_file(folder_.path() / name, xml);
    return folder_.path() / name;
  }

  static flakecov::Run import(const std::vector<fs::path>& files) { return import_junit(files, "c", some_monday); }

  // The first letter of each attempt's outcome.
  static Outcomes outcomes(const std::vector<fs::path>& files) {
    Outcomes found;
    for (const TestResult& test : import(files).tests) {
      const std::string name = test.id.program.empty() ? test.id.name : test.id.program + ":" + test.id.name;
      for (const Attempt& attempt : test.attempts) found[name] += name_of(attempt.outcome)[0];
    }
    return found;
  }

  std::string refusal(const std::string& xml) const {
    return error_of([&] { import({saved(xml)}); });
  }

  TemporaryFolder folder_;
};

// Each of these samples was written by the tool itself.
TEST_F(JunitImport, ReadsEachFramework) {
  EXPECT_EQ(outcomes({sample("googletest")}), (Outcomes{{"Cart.Adds", "p"},
                                                        {"Cart.Totals", "f"},
                                                        {"Cart.Ships", "s"},
                                                        {"Cart.DISABLED_Refunds", "s"},
                                                        {"Small/Sizes.Fit/0", "p"},
                                                        {"Small/Sizes.Fit/1", "p"}}));
  EXPECT_EQ(outcomes({sample("ctest")}), (Outcomes{{"adds", "p"},
                                                   {"totals", "f"},
                                                   {"hangs", "f"},
                                                   {"crashes", "f"},
                                                   {"missing", "s"},
                                                   {"off", "s"},
                                                   {"skips", "s"}}));
  EXPECT_EQ(outcomes({sample("catch2")}), (Outcomes{{"cart.global.adds", "p"},
                                                    {"cart.global.totals", "f"},
                                                    {"cart.global.sections/one", "p"},
                                                    {"cart.global.sections/two", "f"}}));
  EXPECT_EQ(
      outcomes({sample("boost")}),
      (Outcomes{{"loose", "p"}, {"cart.adds", "p"}, {"cart.totals", "f"}, {"cart.ships", "s"}, {"cart.throws", "f"}}));
  EXPECT_THAT(outcomes({sample("doctest")}),
              testing::IsSupersetOf(Outcomes{{"d.cpp.adds", "p"}, {"d.cpp.throws", "f"}, {"d.cpp.totals", "f"}}));
  EXPECT_THAT(outcomes({sample("meson")}),
              testing::IsSupersetOf(
                  Outcomes{{"shop.shop / adds", "p"}, {"shop.shop / totals", "f"}, {"shop.shop / skips", "s"}}));
}

TEST_F(JunitImport, FindsAMessageWhereTheToolGivesNone) {
  EXPECT_EQ(import({sample("ctest")}).tests.back().attempts[0].message, "total is 2");
  EXPECT_THAT(import({sample("boost")}).tests.at(3).attempts[0].message, HasSubstr("check 2==3 has failed"));
}

TEST_F(JunitImport, ReadsSurefiresRetriesAndRepeatedCases) {
  const fs::path file = saved(R"(<testsuite name="s">
    <testcase classname="T" name="flaky" time="1,200.5"><flakyFailure message="one"/><flakyError message="two"/></testcase>
    <testcase classname="T" name="broken"><failure message="one"/><rerunFailure message="two"/><rerunError/></testcase>
    <testcase classname="T" name="asserts"><failure/><failure/></testcase>
    <testcase classname="T" name="again"><error/></testcase><testcase classname="T" name="again"/></testsuite>)");
  EXPECT_EQ(outcomes({file, file}),
            (Outcomes{{"T.flaky", "ffp"}, {"T.broken", "fff"}, {"T.asserts", "f"}, {"T.again", "fp"}}));
  const flakecov::Run imported = import({file});
  EXPECT_EQ(imported.tests[2].attempts[0].message, "one");
  EXPECT_EQ(imported.tests[3].attempts[2].seconds, 1200.5);
  EXPECT_EQ(imported.tests[3].verdict, Verdict::flaky_on_retry);
}

TEST_F(JunitImport, ReadsBazelsAttemptsInOrderAndKeepsTargetsApart) {
  const std::string pass = R"(<testsuites><testsuite><testcase name="a"/></testsuite></testsuites>)";
  const std::string fail = replace_all(pass, "/>", "><error/></testcase>");
  EXPECT_EQ(outcomes({saved(pass, "bazel-testlogs/net/io/test.xml"), saved(fail, "bazel-testlogs/disk/test.xml"),
                      saved(fail, "bazel-testlogs/net/io/test_attempts/attempt_1.xml")}),
            (Outcomes{{"net/io:a", "fp"}, {"disk:a", "f"}}));
}

TEST_F(JunitImport, AFileAsPeopleSaveItIsTheSameRun) {
  const std::string clean =
      "<testsuite>\n<testcase name='caf\xC3\xA9'><failure>a\nb</failure></testcase></testsuite>\n";
  const std::string latin = replace_all(clean, "\xC3\xA9", "\xE9");
  std::string wide = "\xFF\xFE";
  for (const char byte : latin) wide += {byte, '\0'};
  const std::string uid = import({saved(clean)}).uid;
  for (const std::string& xml : {"\xEF\xBB\xBF" + clean, replace_all(clean, "\n", "\r\n"), wide,
                                 "<?xml version='1.0' encoding='ISO-8859-1'?>" + latin,
                                 "<testsuites>" + clean + "</testsuites>", replace_all(clean, "\xC3\xA9", "&#233;")}) {
    EXPECT_EQ(import({saved(xml)}).uid, uid) << xml;
  }
  EXPECT_NE(import_junit({saved(clean)}, "other", some_monday).uid, uid);
  EXPECT_NE(import_junit({saved(clean)}, "c", some_monday + 1).uid, uid);
}

TEST_F(JunitImport, TakesItsTimeFromTheReport) {
  const fs::path file = saved(R"(<testsuite timestamp="2024-01-01T01:00:00+01:00"><testcase name="a"/></testsuite>)");
  EXPECT_EQ(import_junit({file}, "c", std::nullopt).started, some_monday);
}

TEST_F(JunitImport, BadInputIsRefusedWithItsCause) {
  EXPECT_THAT(refusal(""), HasSubstr("empty"));
  EXPECT_THAT(refusal("<testsuite>\n<testcase name='a'/>\n<testc"), HasSubstr("line 3"));
  EXPECT_THAT(refusal("<html/>"), HasSubstr("its root is <html>"));
  EXPECT_THAT(refusal("<testsuite/>"), HasSubstr("no tests found"));
  EXPECT_THAT(refusal("<testsuite><testcase/></testsuite>"), HasSubstr("has no name"));
  EXPECT_THAT(refusal("<?xml version='1.0' encoding='KOI8-R'?><testsuite name='\xC1'/>"), HasSubstr("KOI8-R"));
  EXPECT_THAT(refusal("<!DOCTYPE a [<!ENTITY x SYSTEM 'report.xml'>]><testsuite><testcase name='&x;'/></testsuite>"),
              HasSubstr("entities"));
}

TEST_F(JunitImport, InputPastALimitIsRefused) {
  EXPECT_THAT(refusal(join(Words(5000, "<testsuite>"), "") + join(Words(5000, "</testsuite>"), "")),
              HasSubstr("nested"));
  EXPECT_THAT(refusal(std::string(3'000'001, '<')), HasSubstr("3,000,000 tags"));
  constexpr size_t too_many_quotes = 12'000'001;
  EXPECT_THAT(refusal(std::string().append(too_many_quotes, '"')), HasSubstr("6,000,000 attributes"));
  const fs::path huge = saved("");
  fs::resize_file(huge, 200 << 20);
  EXPECT_THAT(error_of([&] { import({huge}); }), HasSubstr("128 MiB"));
}

TEST(Calendar, ReadsIso8601) {
  for (const char* text : {"2024-01-01T00:00:00Z", "2024-01-01T00:00:00.123456+00:00", "2023-12-31 19:00:00 -0500",
                           "20240101T053000+0530", "2024-01-01T00:00Z"}) {
    EXPECT_EQ(parse_time(text), some_monday) << text;
  }
  for (const char* text : {"", "yesterday", "2024-02-30", "01/02/2024", "2024-01-01T25:00:00Z", "2024-01-01Tx"}) {
    EXPECT_EQ(parse_time(text), std::nullopt) << text;
  }
  EXPECT_EQ(format_time(some_monday), "2024-01-01T00:00:00Z");
}

}  // namespace
}  // namespace flakecov::recorded
