#include "cli/terminal/stress_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/reports/digest.h"
#include "analyzer/reports/printable.h"

namespace flakecov {
namespace {

void print_stress_heading(Terminal& terminal, const StressReport& report, const StressResult& test) {
  const auto is_namesake = [&](const StressResult& other) {
    return other.id.name == test.id.name && other.id != test.id;
  };
  const bool needs_program = !test.id.program.empty() && std::ranges::any_of(report.tests, is_namesake);
  const TextSpan status = test.blocking             ? TextSpan("FAIL  ", Tone::bad)
                          : test.tally.failures > 0 ? TextSpan("RARE  ", Tone::warning)
                          : test.tally.runs > 0     ? TextSpan("PASS  ", Tone::good)
                                                    : TextSpan("NONE  ", Tone::warning);
  terminal.line({status,
                 {test.id.name, Tone::strong},
                 needs_program ? " in " + test.id.program : "",
                 "  ",
                 rate_phrase(test.tally),
                 test.tally.runs == 0 ? ": " + test.evidence : ""});
  if (test.before) terminal.line({"      Before:    ", rate_phrase(*test.before)});
}

void print_stress_failure(Terminal& terminal, const StressResult& test) {
  Words failing;
  for (const auto& [name, tally] : test.by_condition) {
    if (tally.failures > 0) failing.push_back(fmt::format("{} ({} of {})", name, tally.failures, tally.runs));
  }
  terminal.line({"      Cause:     ", cause_phrase(test)});
  if (test.by_condition.size() > 1) terminal.line({"      Failed:    ", join(failing, ", ")});
  terminal.block("      | ", failure_excerpt(test.sample, 8));
  terminal.line({"      Reproduce: ", test.reproduce});
  terminal.line();
}

}  // namespace

void print_stress(Terminal& terminal, const StressReport& report) {
  constexpr size_t most_quiet_tests = 20;
  terminal.line();
  size_t quiet = 0;
  for (const StressResult& test : report.tests) {
    const bool is_quiet = test.tally.failures == 0 && !test.before && test.sample.outcome != Outcome::not_run;
    if (is_quiet && ++quiet > most_quiet_tests) continue;
    print_stress_heading(terminal, report, test);
    if (test.tally.failures > 0) print_stress_failure(terminal, test);
  }
  if (quiet > most_quiet_tests) {
    terminal.line({fmt::format("      and {} more with no failure; --json lists them", quiet - most_quiet_tests)});
  }
  for (const std::string& note : report.run.notes) terminal.paragraph("", note, Tone::warning);
  terminal.line(
      {{stress_conclusion(report), report.exit_status == 0 ? Tone::good : Tone::bad},
       {fmt::format(" {} in {:.1f} s.", counted(report.executions, "execution"), report.repeat_seconds), Tone::faint}});
}

}  // namespace flakecov
