#include <gmock/gmock.h>

#include <random>

#include "analyzer/reports/diff_excerpt.h"
#include "analyzer/reports/digest.h"
#include "analyzer/reports/markdown_text.h"
#include "analyzer/reports/printable.h"
#include "support/process.h"

namespace flakecov {
namespace {

using testing::HasSubstr;

TestResult judged_test(const std::string& name, Verdict verdict, const std::vector<Outcome>& outcomes) {
  TestResult test{.id = {"bin/t", name}, .outcome = outcomes.back(), .verdict = verdict, .reason = "why"};
  test.blocking = verdict != Verdict::flaky && verdict != Verdict::flaky_on_retry;
  if (verdict == Verdict::suspect) test.changes = {{"src/a.c", 2, "statement", "it differs"}};
  for (const Outcome outcome : outcomes) test.attempts.push_back({.outcome = outcome, .message = "boom"});
  return test;
}

Report report_of(std::vector<TestResult> tests) {
  return {.run = {.base = std::string(40, 'a'),
                  .base_distance = 2,
                  .tests = std::move(tests),
                  .diffs = {{"src/a.c", "@@ -1,3 +1,3 @@\n one\n-two\n+TWO\n three\n"}}},
          .exit_status = 1};
}

// The output of a command that is given the text as a file.
std::string output_on(const std::string& text, Words command) {
  const TemporaryFolder folder;
  write_file(command.emplace_back(folder.path() / "input"), text);
  const ProcessResult result = run_process({command});
  EXPECT_TRUE(result.ok()) << result.output;
  return std::string(trim(result.output));
}

std::string junit_value(const Report& report, const std::string& path) {
  return output_on(junit_report(report), {"xmllint", "--xpath", "string(" + path + ")"});
}

std::string rendered(const std::string& markdown) {
  return output_on(markdown, {"cmark-gfm", "--unsafe", "-e", "autolink", "-e", "strikethrough", "-e", "table"});
}

TEST(Printable, SpellsOutControlAndInvalidBytes) {
  EXPECT_EQ(printable("\x1B[31mré\x1B[0m\r\n\x1B]0;\a\r\xFF\xC0\xAF\xC2\x9B\xED\xA0\x80"),
            "ré\n\\x1B]0;\\x07\\x0D\\xFF\\xC0\\xAF\\xC2\\x9B\\xED\\xA0\\x80");
  EXPECT_EQ(shortened("ééééé", 4), "é...");
  EXPECT_EQ(shortened("éééé", 4), "éééé");
}

TEST(Reports, StayWellFormedForAnyBytes) {
  std::mt19937 random(7);
  std::vector<TestResult> tests;
  for (int i = 0; i < 300; ++i) {
    std::string noise(random() % 40, ' ');
    for (char& byte : noise) byte = static_cast<char>(random());
    EXPECT_EQ(printable(printable(noise)), printable(noise));
    tests.push_back(judged_test(noise, Verdict::unknown, {Outcome::crashed}));
    tests.back().attempts[0].output = tests.back().reason = noise;
  }
  const Report report = report_of(tests);
  EXPECT_EQ(junit_value(report, "count(//testcase/error)"), "300");
  EXPECT_EQ(Json::parse(json_report(report))["tests"].size(), 300);
  EXPECT_LT(markdown_report(report).size(), 65'536);
  EXPECT_THAT(markdown_report(report), HasSubstr("had to be left out"));
  EXPECT_THAT(split(github_annotations(report), '\n'),
              testing::AllOf(testing::SizeIs(10), testing::Each(testing::StartsWith("::error title="))));
}

TEST(JsonReport, ListsAProgramOnlyWithAVerdictAndAfterTheCases) {
  TestResult leaking = judged_test("leaking", Verdict::suspect, {Outcome::failed});
  leaking.holds_cases = true;
  const Json json = Json::parse(json_report(report_of(
      {leaking, {.id = {"", "quiet"}, .holds_cases = true}, {.id = {"t", "A.b"}, .outcome = Outcome::passed}})));
  EXPECT_EQ(json["schema"], 1);
  ASSERT_EQ(json["tests"].size(), 2);
  EXPECT_EQ(json["tests"][0]["name"], "A.b");
  EXPECT_TRUE(json["tests"][0]["verdict"].is_null());
  EXPECT_EQ(json["tests"][1]["changes"][0]["line"], 2);
}

TEST(JunitReport, FailsOnlyWhatBlocksAndShowsEveryFailedAttempt) {
  using enum Outcome;
  TestResult allowed = judged_test("allowed", Verdict::still_failing, {failed});
  allowed.blocking = false;
  const Report report =
      report_of({judged_test("broken", Verdict::suspect, {failed, failed, crashed}),
                 judged_test("lost", Verdict::unknown, {not_run}), judged_test("flake", Verdict::flaky, {failed}),
                 judged_test("retried", Verdict::flaky_on_retry, {timed_out, passed}), allowed});
  const auto children = [&](const std::string& name) {
    const std::string child = "name(//testcase[@name='" + name + "']/*";
    return junit_value(report, "concat(" + child + "[1]), ' ', " + child + "[2]), ' ', " + child + "[3]))");
  };
  EXPECT_EQ(children("broken"), "failure rerunFailure rerunError");
  EXPECT_EQ(children("lost"), "error");
  EXPECT_EQ(children("flake"), "flakyFailure");
  EXPECT_EQ(children("retried"), "flakyError");
  EXPECT_EQ(children("allowed"), "skipped system-out");
  EXPECT_EQ(junit_value(report, "concat(/*/@tests, /*/@failures, /*/@errors)"), "511");
}

TEST(MarkdownReport, GroupsTheFailuresThatRanOneChange) {
  const std::string text = markdown_report(report_of({judged_test("A.one", Verdict::suspect, {Outcome::failed}),
                                                      judged_test("A.two", Verdict::suspect, {Outcome::failed})}));
  EXPECT_THAT(text, HasSubstr("Blocks: 2 tests, suspect"));
  EXPECT_THAT(text, HasSubstr("2 commits back"));
  EXPECT_THAT(text, HasSubstr("+    2 | TWO"));
}

TEST(MarkdownReport, UsersTextRendersAsText) {
  const std::string text = "- *a* _b_ ~~c~~ `d` [e](f) <img> http://g.example www.h.example | \\";
  const std::string html = replace_all(replace_all(text, "<", "&lt;"), ">", "&gt;");
  EXPECT_EQ(rendered(markdown_text(text)), "<p>" + html + "</p>");
  EXPECT_EQ(rendered(markdown_code(text)), "<p><code>" + html + "</code></p>");
  EXPECT_EQ(rendered(markdown_text("ask @team")), "<p>ask <code>@team</code></p>");
  EXPECT_EQ(rendered(markdown_block("</pre>\n\n*a*\n::error::x")), "<pre>&lt;/pre&gt;\n\n*a*\n&#58;:error::x</pre>");
}

TEST(GithubAnnotations, MarkTheChangedLineAndEscapeWhatEndsAField) {
  TestResult test = judged_test("a%\n::stop", Verdict::suspect, {Outcome::failed});
  test.changes[0].file = "a,b:c.c";
  EXPECT_EQ(github_annotations(report_of({test})),
            "::error file=a%2Cb%3Ac.c,line=2,title=flakecov%3A suspect::"
            "a%25%0A::stop failed; it reached this change: it differs%0Aboom\n");
}

TEST(DiffExcerpt, HoldsTheEditAtALineAndNothingForAnUneditedOne) {
  const auto excerpt = [](int line, int context) {
    std::string text;
    for (const DiffLine& shown : diff_excerpt(report_of({}).run.diffs, {"src/a.c", line}, context, 10)) {
      text += shown.mark + shown.text;
    }
    return text;
  };
  EXPECT_EQ(excerpt(2, 0), "-two+TWO");
  EXPECT_EQ(excerpt(2, 5), " one-two+TWO three");
  EXPECT_EQ(excerpt(1, 1), "");
}

}  // namespace
}  // namespace flakecov
