#include "analyzer/reports/digest.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "analyzer/reports/printable.h"
#include "analyzer/verdict.h"
#include "support/text.h"

namespace flakecov {
namespace {

// Printable, without blank lines, and none longer than a few screen rows.
Words excerpt_lines(std::string_view text) {
  constexpr size_t longest_excerpt_line = 400;
  Words lines = split(printable(text), '\n');
  for (std::string& line : lines) line = shortened(line, longest_excerpt_line);
  return lines;
}

}  // namespace

std::vector<const TestResult*> reported_tests(const Run& run) {
  std::vector<const TestResult*> tests;
  for (const bool holders : {false, true}) {
    for (const TestResult& test : run.tests) {
      if (test.holds_cases == holders && (!holders || test.verdict)) tests.push_back(&test);
    }
  }
  return tests;
}

std::vector<FailureGroup> failure_groups(const Run& run) {
  std::map<std::tuple<bool, Verdict, std::string, std::vector<Change>, Words>, FailureGroup> by_cause;
  for (const TestResult* test : reported_tests(run)) {
    if (!test->verdict) continue;
    by_cause[{!test->blocking, *test->verdict, test->reason, test->changes, test->notes}].tests.push_back(test);
  }
  std::vector<FailureGroup> groups;
  groups.reserve(by_cause.size());
  for (auto& [cause, group] : by_cause) groups.push_back(std::move(group));
  return groups;
}

const Attempt& first_failure(const TestResult& test) {
  static const Attempt none;
  const auto found = std::ranges::find_if(test.attempts, is_failure, &Attempt::outcome);
  return found == test.attempts.end() ? none : *found;
}

std::string failure_excerpt(const Attempt& attempt, size_t most_lines) {
  std::string message = first_lines(attempt.message, most_lines);
  // A framework's message is enough. Any other says how the process ended, and may quote its last line.
  const Words told = excerpt_lines(attempt.message);
  if (told.size() > 1 && attempt.outcome == Outcome::failed) return message;
  Words lines = excerpt_lines(attempt.output);
  if (lines.size() > most_lines) {
    lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(most_lines));
    lines.front() = "...";
  }
  if (!lines.empty() && message.ends_with(": " + lines.back()))
    message.resize(message.size() - lines.back().size() - 2);
  if (!message.empty() && std::ranges::find(lines, message) == lines.end()) lines.push_back(message);
  return join(lines, "\n");
}

std::string attempts_phrase(const TestResult& test) {
  constexpr size_t most_attempts = 4;
  Words phrases;
  for (const Attempt& attempt : test.attempts) {
    phrases.emplace_back(name_of(attempt.outcome));
    if (!attempt.strategy.empty()) phrases.back() += " (" + attempt.strategy + ")";
  }
  if (phrases.size() > most_attempts)
    phrases = {phrases.front(), counted(phrases.size() - 2, "retry", "retries"), phrases.back()};
  return phrases.empty() ? std::string(name_of(test.outcome)) : join(phrases, ", then ");
}

std::string distinct_name(const Run& run, const TestResult& test) {
  const bool shared = std::ranges::any_of(run.tests, [&](const TestResult& other) {
    return other.id.name == test.id.name && other.id.program != test.id.program && !other.holds_cases;
  });
  return shared && !test.id.program.empty() ? test.id.name + " in " + test.id.program : test.id.name;
}

std::string place_of(const Change& change) {
  if (change.file.empty()) return change.kind;
  return change.line > 0 ? fmt::format("{}:{}", change.file, change.line) : change.file;
}

std::vector<Change> by_importance(std::vector<Change> changes) {
  std::ranges::sort(changes, {}, [](const Change& change) { return std::tie(change.weak, change); });
  return changes;
}

std::string tally(const Run& run) {
  const auto tests = reported_tests(run);
  std::map<std::pair<int, std::string_view>, size_t> counts;
  for (const TestResult* test : tests) {
    const int rank = test->verdict ? 1 + static_cast<int>(*test->verdict) : 0;
    ++counts[{rank, test->verdict ? name_of(*test->verdict) : name_of(test->outcome)}];
  }
  Words parts;
  for (const auto& [kind, count] : counts) parts.push_back(fmt::format("{} {}", count, kind.second));
  return counted(tests.size(), "test") + (parts.empty() ? "" : ": " + join(parts, ", "));
}

std::string base_sentence(const std::string& base, int distance) {
  if (base.empty()) return "There is no base to compare with.";
  const std::string where = distance > 0    ? ", " + counted(distance, "commit") + " back"
                            : distance == 0 ? ", which is HEAD"
                                            : ", which is not an ancestor in this clone";
  return "Compared with " + short_commit(base) + where + ".";
}

std::string conclusion(const Report& report) {
  if (!report.error.empty()) return "No results.";
  const size_t blocking = std::ranges::count_if(report.run.tests, &TestResult::blocking);
  if (blocking == 0) return report.run.complete ? "Nothing blocks." : "Interrupted.";
  if (exit_status_of(report.run) == ExitStatus::infrastructure)
    return "The environment failed " + counted(blocking, "test") + ".";
  return counted(blocking, "test") + (report.exit_status == 0 ? " would block."
                                      : blocking == 1         ? " blocks."
                                                              : " block.");
}

std::string short_commit(const std::string& commit) { return commit.substr(0, 10); }

std::string first_lines(std::string_view text, size_t count) {
  Words lines = excerpt_lines(text);
  if (lines.size() > count) {
    lines.resize(count);
    lines.emplace_back("...");
  }
  return join(lines, "\n");
}

}  // namespace flakecov
