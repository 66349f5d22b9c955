#include <fmt/core.h>

#include <map>

#include "analyzer/reports/digest.h"
#include "analyzer/reports/printable.h"
#include "support/text.h"

namespace flakecov {
namespace {

constexpr size_t most_annotations = 10;  // of one level, that GitHub shows for a step

std::string command_data(std::string_view text) {
  constexpr size_t longest_annotation = 4000;
  return replace_all(replace_all(shortened(printable(text), longest_annotation), "%", "%25"), "\n", "%0A");
}

std::string command_property(std::string_view text) {
  return replace_all(replace_all(command_data(text), ":", "%3A"), ",", "%2C");
}

class Annotations {
 public:
  // With no change, or one outside the repository, the annotation belongs to the job.
  void add(const std::string& level, const Change& change, std::string_view title, std::string_view message) {
    if (is_full(level)) return;
    ++counts_[level];
    std::string place;
    if (!change.file.empty() && !change.file.starts_with('/')) {
      place =
          "file=" + command_property(change.file) + "," + (change.line > 0 ? fmt::format("line={},", change.line) : "");
    }
    text += fmt::format("::{} {}title={}::{}\n", level, place, command_property(title), command_data(message));
  }

  bool is_full(const std::string& level) { return counts_[level] >= most_annotations; }

  std::string text;

 private:
  std::map<std::string, size_t> counts_;
};

std::string names_of_group(const FailureGroup& group) {
  constexpr size_t most_names = 5;
  Words names;
  for (size_t i = 0; i < group.tests.size() && i < most_names; ++i) names.push_back(group.tests[i]->id.name);
  if (group.tests.size() > most_names) names.push_back(fmt::format("and {} more", group.tests.size() - most_names));
  return join(names, ", ");
}

}  // namespace

std::string github_annotations(const Report& report) {
  Annotations annotations;
  if (!report.error.empty()) annotations.add("error", {}, "flakecov: no results", first_lines(report.error, 20));
  const std::vector<FailureGroup> groups = failure_groups(report.run);
  // Every group gets its first line marked before any gets a second.
  for (size_t rank = 0; rank < most_annotations; ++rank) {
    for (const FailureGroup& group : groups) {
      const TestResult& test = group.first();
      const bool fails_job = test.blocking && report.exit_status != 0;
      const std::string level = fails_job ? "error" : test.verdict == Verdict::flaky ? "notice" : "warning";
      if (annotations.is_full(level) || (rank > 0 && rank >= test.changes.size())) continue;
      const Change change = test.changes.empty() ? Change{} : by_importance(test.changes)[rank];
      const std::string why = test.changes.empty() ? test.reason : "it reached this change: " + change.detail;
      annotations.add(level, change, fmt::format("flakecov: {}", name_of(*test.verdict)),
                      fmt::format("{} {}; {}\n{}", names_of_group(group), attempts_phrase(test), why,
                                  failure_excerpt(first_failure(test), 8)));
    }
  }
  for (const Change& change : report.run.untested_changes) {
    if (change.line > 0 && !change.weak)
      annotations.add("notice", change, "flakecov: no test ran this change", change.detail);
  }
  return annotations.text;
}

}  // namespace flakecov
