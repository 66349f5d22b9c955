#include "analyzer/reports/stress_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/rate_interval.h"
#include "analyzer/reports/digest.h"
#include "analyzer/reports/json_text.h"
#include "analyzer/reports/markdown_text.h"
#include "analyzer/reports/printable.h"

namespace flakecov {
namespace {

Json tally_as_json(const RunTally& tally) {
  const RateInterval interval = rate_interval(tally.failures, tally.runs);
  return {{"runs", tally.runs},
          {"failures", tally.failures},
          {"rate", tally.rate()},
          {"interval", {interval.low, interval.high}}};
}

Json stress_result_as_json(const StressResult& test) {
  Json conditions = Json::array();
  for (const auto& [name, tally] : test.by_condition) {
    conditions.push_back(tally_as_json(tally));
    conditions.back()["name"] = name;
  }
  Json entry = tally_as_json(test.tally);
  entry.update({{"name", test.id.name},
                {"program", text_or_null(test.id.program)},
                {"outcome", name_of(test.sample.outcome)},
                {"blocking", test.blocking},
                {"cause", text_or_null(test.cause)},
                {"evidence", text_or_null(test.evidence)},
                {"polluter", text_or_null(test.polluter)},
                {"reproduce", test.reproduce},
                {"message", text_or_null(test.sample.message)},
                {"output", text_or_null(test.sample.output)},
                {"conditions", conditions},
                {"extra_runs", test.extra_runs},
                {"before", test.before ? tally_as_json(*test.before) : Json()}});
  return entry;
}

std::string stress_row(const StressResult& test) {
  return fmt::format("| {} | {}{} | {} |\n", markdown_code(shortened(printable_line(test.id.name), 200)),
                     rate_phrase(test.tally), test.before ? "; before, it " + rate_phrase(*test.before) : "",
                     test.blocking ? test.cause + " **blocks**" : test.cause);
}

std::string stress_section(const StressResult& test) {
  const std::string excerpt = failure_excerpt(test.sample, 20);
  return "### " + markdown_code(printable_line(test.id.name)) + "\n\nCause: " + markdown_text(cause_phrase(test)) +
         ".\n\n" + (excerpt.empty() ? "" : markdown_block(excerpt)) + "Reproduce it with:\n\n" +
         markdown_block(test.reproduce);
}

}  // namespace

std::string percent(double rate) {
  return rate >= 0.1 ? fmt::format("{:.3g}%", rate * 100) : fmt::format("{:.2g}%", rate * 100);
}

std::string rate_phrase(const RunTally& tally) {
  if (tally.runs == 0) return "did not run";
  const RateInterval interval = rate_interval(tally.failures, tally.runs);
  return fmt::format("failed {} of {}: {} ({} to {} at 95%)", tally.failures, counted(tally.runs, "run"),
                     percent(tally.rate()), percent(interval.low), percent(interval.high));
}

std::string cause_phrase(const StressResult& test) {
  return (test.cause.empty() ? "not found" : test.cause) + ": " + test.evidence;
}

std::string stress_conclusion(const StressReport& report) {
  if (!report.error.empty()) return "Stress gave no results.";
  if (report.tests.empty()) return "No test to stress.";
  const size_t blocking = std::ranges::count_if(report.tests, &StressResult::blocking);
  const size_t ran = std::ranges::count_if(report.tests, [](const StressResult& it) { return it.tally.runs > 0; });
  return fmt::format("{} of {} failed in more than {} of runs{}.", blocking, counted(ran, "test"),
                     percent(report.threshold), report.run.complete ? "" : ", before the interrupt");
}

Run stress_as_run(const StressReport& report) {
  Run run = report.run;
  for (const StressResult& test : report.tests) {
    const int failures = test.tally.failures;
    run.tests.push_back({.id = test.id,
                         .outcome = test.sample.outcome,
                         .blocking = test.blocking,
                         .reason = failures > 0 ? cause_phrase(test) : test.evidence,
                         .attempts = {test.sample},
                         .rerun = failures > 0 ? test.reproduce_to_store : "",
                         .notes = {"Under stress, it " + rate_phrase(test.tally) + "."},
                         .further_passes = static_cast<uint32_t>(failures > 0 ? test.tally.runs - failures
                                                                              : std::max(test.tally.runs - 1, 0)),
                         .further_failures = static_cast<uint32_t>(std::max(failures - 1, 0)),
                         .stress_recipe = test.recipe});
  }
  return run;
}

std::string stress_json(const StressReport& report) {
  Json tests = Json::array();
  for (const StressResult& test : report.tests) tests.push_back(stress_result_as_json(test));
  return json_text({{"commit", text_or_null(report.run.commit)},
                    {"base", text_or_null(report.run.base)},
                    {"complete", report.run.complete},
                    {"threshold", report.threshold},
                    {"executions", report.executions},
                    {"repeat_seconds", report.repeat_seconds},
                    {"notes", report.run.notes},
                    {"error", text_or_null(report.error)},
                    {"exit_status", report.exit_status},
                    {"tests", tests}});
}

// The verdicts only pick JUnit's elements. The store gets none, since stress proves nothing about a change.
std::string stress_junit(const StressReport& report) {
  Report shown{stress_as_run(report), report.exit_status, report.error};
  for (size_t at = 0; at < report.tests.size(); ++at) {
    const StressResult& test = report.tests[at];
    if (test.tally.failures == 0) continue;
    TestResult& result = shown.run.tests[at];
    result.verdict = test.cause == "always" ? Verdict::still_failing : Verdict::flaky;
    result.reason = rate_phrase(test.tally) + "; " + result.reason;
    result.rerun = test.reproduce;
    result.notes.clear();
  }
  return junit_report(shown);
}

std::string stress_markdown(const StressReport& report) {
  constexpr size_t most_rows = 50;
  std::string text = "## flakecov stress: " + stress_conclusion(report) + "\n\n";
  if (!report.error.empty()) return text + markdown_block(first_lines(report.error, 60));
  for (const std::string& note : report.run.notes) text += markdown_text(note) + "\n\n";
  if (report.tests.empty()) return text;
  const size_t rows = std::min(report.tests.size(), most_rows);
  text += "| Test | Result | Cause |\n|---|---|---|\n";
  for (size_t at = 0; at < rows; ++at) text += stress_row(report.tests[at]);
  text += "\n";
  if (rows < report.tests.size()) text += fmt::format("The JSON report has {} more.\n\n", report.tests.size() - rows);
  for (size_t at = 0; at < rows && report.tests[at].tally.failures > 0; ++at) {
    const std::string section = stress_section(report.tests[at]);
    if (text.size() + section.size() <= largest_markdown) text += section;
  }
  return text;
}

}  // namespace flakecov
