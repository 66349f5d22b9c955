#include "cli/terminal/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analyzer/reports/diff_excerpt.h"
#include "analyzer/reports/digest.h"
#include "analyzer/reports/printable.h"
#include "support/text.h"

namespace flakecov {
namespace {

constexpr size_t most_groups_in_full = 10;
constexpr size_t most_groups_shown = 100;
constexpr size_t most_names_shown = 20;

void print_remainder(Terminal& terminal, const std::string& indent, size_t count, size_t shown) {
  if (count > shown) terminal.line({indent, {fmt::format("and {} more", count - shown), Tone::faint}});
}

void print_group_names(Terminal& terminal, const Run& run, const FailureGroup& group) {
  std::string label(name_of(*group.first().verdict));
  std::ranges::transform(label, label.begin(), [](unsigned char letter) { return std::toupper(letter); });
  for (size_t i = 0; i < group.tests.size() && i < most_names_shown; ++i) {
    const TestResult& test = *group.tests[i];
    terminal.line({{label, tone_of(test)},
                   "  ",
                   {distinct_name(run, test), Tone::strong},
                   "  ",
                   {attempts_phrase(test), Tone::faint}});
  }
  print_remainder(terminal, std::string(label.size() + 2, ' '), group.tests.size(), most_names_shown);
}

void print_sanitizer_reports(Terminal& terminal, const FailureGroup& group) {
  constexpr size_t most_reports = 3;
  size_t shown = 0;
  for (const TestResult* test : group.tests) {
    if (test->sanitizer_report.empty() || ++shown > most_reports) continue;
    terminal.line({"  A sanitizer reported, in ", test->id.name, ":"});
    terminal.block("    | ", first_lines(test->sanitizer_report, 25));
  }
}

void print_group(Terminal& terminal, const Run& run, const FailureGroup& group, bool in_full) {
  const TestResult& test = group.first();
  terminal.line();
  print_group_names(terminal, run, group);
  const std::string lead = test.blocking ? "Blocks" : test.verdict == Verdict::flaky ? "Cleared" : "Does not block";
  terminal.paragraph("  ", lead + ": " + test.reason + ".");
  for (const std::string& note : test.notes) terminal.paragraph("  ", note);
  if (in_full) {
    print_changes(terminal, "    ", test.changes, run.diffs, 5, test.blocking ? 6 : 0);
    const std::string excerpt = failure_excerpt(first_failure(test), test.blocking ? 12 : 5);
    if (!excerpt.empty() && test.sanitizer_report.empty()) {
      terminal.line({"  ", group.tests.size() > 1 ? test.id.name : "It", " said:"});
      terminal.block("    | ", excerpt);
    }
  }
  print_sanitizer_reports(terminal, group);
  if (!in_full) return;
  const bool remedy_is_obvious = test.verdict == Verdict::suspect && !test.changes.empty();
  if (test.blocking && !test.remedy.empty() && !remedy_is_obvious) terminal.paragraph("  ", "Next: " + test.remedy);
  if (!test.rerun.empty()) terminal.line({"  Rerun: ", test.rerun});
}

void print_test_list(Terminal& terminal, const std::string& title, const std::vector<TestId>& tests) {
  if (tests.empty()) return;
  terminal.heading(title, Tone::warning);
  for (size_t i = 0; i < tests.size() && i < most_names_shown; ++i) terminal.line({"    ", tests[i].name});
  print_remainder(terminal, "    ", tests.size(), most_names_shown);
}

}  // namespace

Tone tone_of(const TestResult& test) { return test.blocking ? Tone::bad : test.verdict ? Tone::warning : Tone::good; }

void print_changes(Terminal& terminal, const std::string& indent, const std::vector<Change>& changes,
                   const std::vector<FileDiff>& diffs, size_t most_changes, size_t diff_lines) {
  const std::vector<Change> sorted = by_importance(changes);
  const int context = diff_lines > 10 ? 2 : 0;
  std::set<std::pair<std::string, int>> shown;
  for (size_t i = 0; i < sorted.size() && i < most_changes; ++i) {
    const Change& change = sorted[i];
    terminal.line(
        {indent, {place_of(change), Tone::place}, "  ", change.detail, {change.weak ? " (weak)" : "", Tone::faint}});
    if (diff_lines == 0 || shown.contains({change.file, change.line})) continue;
    for (const DiffLine& line : diff_excerpt(diffs, change, context, diff_lines)) {
      const Tone tone = line.mark == '+' ? Tone::good : line.mark == '-' ? Tone::removed : Tone::faint;
      terminal.line({indent, "  ", {line.numbered(), tone}});
      if (line.mark != ' ') shown.emplace(change.file, line.line);
    }
  }
  print_remainder(terminal, indent, sorted.size(), most_changes);
}

void print_summary(Terminal& terminal, const Report& report) {
  const Run& run = report.run;
  if (!run.untested_changes.empty()) {
    terminal.heading("No test ran " + counted(run.untested_changes.size(), "change") + ":", Tone::warning);
    print_changes(terminal, "    ", run.untested_changes, {}, 5, 0);
  }
  print_test_list(terminal, "Newly skipped:", run.newly_skipped);
  print_test_list(terminal, "Gone since the base:", run.vanished);

  const std::vector<FailureGroup> groups = failure_groups(run);
  for (const bool blocking : {false, true}) {
    size_t count = 0;
    for (const FailureGroup& group : groups) {
      if (group.first().blocking != blocking || ++count > most_groups_shown) continue;
      print_group(terminal, run, group, count <= most_groups_in_full);
    }
    if (count > most_groups_shown) {
      terminal.line();
      terminal.line({counted(count - most_groups_shown, "more group"), " of failures: --json lists them."});
    }
  }

  terminal.line();
  for (const std::string& note : run.notes) terminal.paragraph("", note);
  terminal.line(
      {base_sentence(run.base, run.base_distance),
       {fmt::format(" Built in {:.1f} s, tested in {:.1f} s.", run.build_seconds, run.test_seconds), Tone::faint}});
  if (run.base.empty() && run.complete) {
    terminal.paragraph("", run.dirty
                               ? "This run cannot become one, since the work tree has uncommitted or untracked files."
                               : "This run is recorded, and is the base for your next change.");
  }
  if (!groups.empty()) {
    const std::string& name = groups.front().first().id.name;
    const Words words = name.starts_with('-') ? Words{"--", name} : Words{name};
    terminal.line({{"For the evidence: flakecov explain " + shell_join(words), Tone::faint}});
  }
  const bool is_good = run.complete && std::ranges::none_of(run.tests, &TestResult::blocking);
  terminal.line({tally(run), ". ", {conclusion(report), is_good ? Tone::good : Tone::bad}});
}

}  // namespace flakecov
