#include <fmt/core.h>

#include "analyzer/reports/diff_excerpt.h"
#include "analyzer/reports/digest.h"
#include "analyzer/reports/markdown_text.h"
#include "analyzer/reports/printable.h"
#include "support/text.h"

namespace flakecov {
namespace {

constexpr size_t most_markdown_items = 10;
constexpr size_t longest_markdown_item = 400;

std::string short_text(const std::string& text) {
  return markdown_text(shortened(printable_line(text), longest_markdown_item));
}

std::string short_code(const std::string& text) {
  return markdown_code(shortened(printable_line(text), longest_markdown_item));
}

template <class Item, class Describe>
std::string bullet_list(const std::vector<Item>& items, const Describe& describe) {
  std::string list;
  for (size_t i = 0; i < items.size() && i < most_markdown_items; ++i) list += "- " + describe(items[i]) + "\n";
  if (items.size() > most_markdown_items) list += fmt::format("- and {} more\n", items.size() - most_markdown_items);
  return list + "\n";
}

std::string change_item(const Change& change) {
  return short_code(place_of(change)) + ": " + short_text(change.detail);
}

std::string folded(const std::string& title, const std::string& body) {
  return "<details><summary>" + title + "</summary>\n\n" + body + "</details>\n\n";
}

std::string changes_section(const Run& run, const TestResult& test) {
  if (test.changes.empty()) return "";
  const std::vector<Change> changes = by_importance(test.changes);
  Words lines;
  for (const DiffLine& line : diff_excerpt(run.diffs, changes.front(), 2, 14)) lines.push_back(line.numbered());
  return "Changes reached:\n\n" + bullet_list(changes, change_item) +
         (lines.empty() ? "" : markdown_block(join(lines, "\n"), "diff"));
}

std::string group_section(const Run& run, const FailureGroup& group) {
  const TestResult& test = group.first();
  std::string text = fmt::format("### {}: {}, {}\n\n", test.blocking ? "Blocks" : "Does not block",
                                 counted(group.tests.size(), "test"), name_of(*test.verdict));
  text += bullet_list(group.tests, [&](const TestResult* member) {
    return short_code(distinct_name(run, *member)) + " " + short_text(attempts_phrase(*member));
  });
  text += "Why: " + short_text(test.reason) + ".\n\n";
  for (const std::string& note : test.notes) text += short_text(note) + "\n\n";
  text += changes_section(run, test);
  if (test.blocking && !test.remedy.empty()) text += "Next: " + short_text(test.remedy) + "\n\n";

  const std::string excerpt = failure_excerpt(first_failure(test), 20);
  std::string details = excerpt.empty() ? "" : markdown_block(excerpt);
  if (!test.rerun.empty()) details += "Rerun it with:\n\n" + markdown_block(test.rerun);
  if (!details.empty()) text += folded(group.tests.size() > 1 ? "The first failure" : "The failure", details);
  size_t reports = 0;
  for (const TestResult* member : group.tests) {
    if (member->sanitizer_report.empty() || ++reports > 3) continue;
    text += "A sanitizer reported, in " + short_code(member->id.name) + ":\n\n" +
            markdown_block(first_lines(member->sanitizer_report, 30));
  }
  return text;
}

}  // namespace

std::string markdown_report(const Report& report) {
  const Run& run = report.run;
  std::string text = "## flakecov: " + conclusion(report) + "\n\n";
  if (!report.error.empty()) return text + markdown_block(first_lines(report.error, 60));
  text += tally(run) + ". " + markdown_text(base_sentence(run.base, run.base_distance)) + "\n\n";

  size_t left_out = 0;
  const auto add_section = [&](const std::string& section) {
    if (text.size() + section.size() > largest_markdown) {
      ++left_out;
    } else {
      text += section;
    }
  };
  if (!run.notes.empty()) add_section(bullet_list(run.notes, short_text));
  for (const FailureGroup& group : failure_groups(run)) {
    if (left_out > 0) {
      ++left_out;
    } else {
      add_section(group_section(run, group));
    }
  }
  if (!run.untested_changes.empty()) {
    add_section(folded(counted(run.untested_changes.size(), "change") + " that no test ran",
                       bullet_list(by_importance(run.untested_changes), change_item)));
  }
  const auto name_item = [](const TestId& id) { return short_code(id.name); };
  if (!run.newly_skipped.empty()) add_section("### Newly skipped\n\n" + bullet_list(run.newly_skipped, name_item));
  if (!run.vanished.empty()) add_section("### Gone since the base\n\n" + bullet_list(run.vanished, name_item));
  if (left_out > 0)
    text += "For lack of room, " + counted(left_out, "section") + " had to be left out. The JSON report has all.\n";
  return text;
}

}  // namespace flakecov
