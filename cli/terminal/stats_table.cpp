#include "cli/terminal/stats_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analyzer/history/calendar.h"
#include "analyzer/rate_interval.h"
#include "analyzer/reports/printable.h"
#include "support/text.h"

namespace flakecov {
namespace {

// Rounding must not turn a test that failed into a perfect one.
std::string score_text(double score) { return fmt::format("{:.1f}", score < 100 ? std::min(score, 99.9) : score); }

void show_metrics_table(const Stats& stats, size_t rows, Terminal& terminal) {
  constexpr auto layout = "{:>8}  {:>8}  {:>11}  {:>9}  {:>5}  {:>19}  {:>8}  {:<11}  ";
  std::map<std::string_view, int> uses_of_name;
  for (const TestMetrics& test : stats.tests) ++uses_of_name[test.id.name];
  terminal.line({{fmt::format(layout, "priority", "severity", "reliability", "stability", "runs", "flake rate (95%)",
                              "retries", "state") +
                      "test",
                  Tone::faint}});
  for (const TestMetrics& test : std::span(stats.tests).first(rows)) {
    const RateInterval interval = rate_interval(test.flakes(), test.runs);
    const std::string row = fmt::format(
        layout, test.priority ? std::to_string(*test.priority) : "-", fmt::format("{:.0f}", test.severity),
        score_text(test.reliability()), score_text(test.stability()), test.runs,
        fmt::format("{:.1f}% ({:.1f}-{:.1f})", 100 * test.flake_rate(), 100 * interval.low, 100 * interval.high),
        fmt::format("{:.1f} s", test.retry_seconds), name_of(test.state));
    const Tone tone = !test.priority ? Tone::plain : *test.priority <= 2 ? Tone::bad : Tone::warning;
    const bool needs_program = uses_of_name[test.id.name] > 1 && !test.id.program.empty();
    terminal.line({{row, tone}, test.id.name, {needs_program ? " (" + test.id.program + ")" : "", Tone::faint}});
  }
  if (rows < stats.tests.size()) {
    terminal.line({{fmt::format("... and {} more; --all lists them", stats.tests.size() - rows), Tone::faint}});
  }
}

std::string gist_of(const std::string& message) {
  Words words = split(replace_all(printable(message), "\n", " "), ' ');
  return words.empty() ? "(no message)" : shortened(join(words, " "), 100);
}

void show_failure_groups(const TestMetrics& test, Terminal& terminal) {
  terminal.heading(test.id.name);
  for (const MessageGroup& group : std::span(test.groups).first(std::min<size_t>(3, test.groups.size()))) {
    terminal.line({fmt::format("  {:>4} x  ", group.count), gist_of(group.message)});
  }
  if (!test.onset) return;
  const auto& [after, by, time] = *test.onset;
  const std::string where = by.empty()      ? ""
                            : after.empty() ? fmt::format(", at or before {:.12}", by)
                                            : fmt::format(", in {:.12}..{:.12}", after, by);
  terminal.line({{"  began to flake on " + format_date(time) + where, Tone::faint}});
}

void show_block_chance(const Stats& stats, Terminal& terminal) {
  const BlockChance& chance = stats.block_chance;
  if (stats.contributors.empty()) return terminal.line({"No gating test has flaked."});
  terminal.paragraph(
      "", fmt::format("Flakes block a good change {:.1f}% of the time with no retry, {:.1f}% with one, and "
                      "{:.1f}% under flakecov's policy. Retries took {:.1f} s.",
                      100 * chance.no_retry, 100 * chance.one_retry, 100 * chance.flakecov, stats.retry_seconds));
  Words worst;
  for (const size_t index : std::span(stats.contributors).first(std::min<size_t>(3, stats.contributors.size()))) {
    worst.push_back(fmt::format("{} ({:.1f}%)", stats.tests[index].id.name, 100 * stats.tests[index].flake_rate()));
  }
  terminal.paragraph("", "Most of that comes from " + join(worst, ", ") + ".");
}

void show_supposed_gate(const Stats& stats, Terminal& terminal) {
  constexpr size_t most_named = 5;
  Words names;
  for (const TestMetrics& test : stats.tests) {
    if (test.state == GateState::gating && test.would_be == GateState::probation) names.push_back(test.id.name);
  }
  if (names.empty()) return;
  const std::string count = counted(names.size(), "more test");
  if (names.size() > most_named) {
    names.resize(most_named);
    names.emplace_back("...");
  }
  terminal.paragraph("", "With [gate] probation and demote on, " + count + " could not block: " + join(names, ", "));
}

}  // namespace

void show_stats(const Stats& stats, size_t rows, Terminal& terminal) {
  terminal.line({{fmt::format("{} and {} in the last {} days", counted(stats.runs, "run"),
                              counted(stats.tests.size(), "test"), stats.window_days),
                  Tone::strong}});
  if (stats.runs == 0) {
    terminal.line({stats.older_runs == 0
                       ? "`flakecov run` and `flakecov import` record runs."
                       : "The store has " + counted(stats.older_runs, "older run") + "; see --window."});
  } else {
    rows = std::min(rows, stats.tests.size());
    terminal.line();
    show_metrics_table(stats, rows, terminal);
    constexpr size_t most_explained = 5;
    for (const TestMetrics& test : std::span(stats.tests).first(std::min(rows, most_explained))) {
      if (test.priority) show_failure_groups(test, terminal);
    }
    terminal.line();
    show_block_chance(stats, terminal);
    show_supposed_gate(stats, terminal);
  }
  if (!stats.alerts.empty()) terminal.line();
  for (const Alert& alert : stats.alerts) {
    terminal.line({{"ALERT ", Tone::bad}, alert.test.empty() ? "" : alert.test + ": ", alert.message});
  }
}

}  // namespace flakecov
