#include "analyzer/dashboard/run_page.h"

#include <algorithm>
#include <span>

#include "analyzer/reports/printable.h"

namespace flakecov {
namespace {

// A page is for reading. `flakecov explain` and the run's own JSON have the rest.
constexpr size_t page_results = 200;
constexpr size_t page_attempts = 10;
constexpr size_t page_changes = 20;
constexpr size_t page_runners = 30;
constexpr size_t page_output_bytes = 4000;
constexpr size_t page_diff_bytes = 200'000;

template <class Item>
std::span<const Item> first_few(const std::vector<Item>& items, size_t count) {
  return std::span(items).first(std::min(count, items.size()));
}

bool is_noteworthy(const ResultSummary& result) {
  const bool went_wrong =
      result.failures > 0 || (result.outcome != Outcome::passed && result.outcome != Outcome::skipped);
  return result.verdict || (went_wrong && !result.holds_cases);
}

Json page_attempt_json(const Attempt& attempt) {
  const size_t cut = attempt.output.size() - std::min(attempt.output.size(), page_output_bytes);
  Json json;
  json["outcome"] = name_of(attempt.outcome);
  json["seconds"] = attempt.seconds;
  if (!attempt.strategy.empty()) json["strategy"] = attempt.strategy;
  if (!attempt.message.empty()) json["message"] = printable(attempt.message);
  if (!attempt.output.empty()) json["output"] = (cut > 0 ? "..." : "") + printable(attempt.output.substr(cut));
  return json;
}

// What is empty is left out, since a large history has many of these.
Json page_result_json(const TestResult& result, uint32_t number) {
  Json json;
  json["test"] = number;
  json["outcome"] = name_of(result.outcome);
  if (result.verdict) json["verdict"] = name_of(*result.verdict);
  if (result.blocking) json["blocking"] = true;
  if (!result.reason.empty()) json["reason"] = result.reason;
  if (!result.remedy.empty()) json["remedy"] = result.remedy;
  if (!result.rerun.empty()) json["rerun"] = result.rerun;
  if (!result.notes.empty()) json["notes"] = result.notes;
  if (!result.sanitizer_report.empty())
    json["sanitizer"] = printable(result.sanitizer_report.substr(0, page_output_bytes));
  for (const Change& change : first_few(result.changes, page_changes)) json["changes"].push_back(change);
  json["attempt_count"] = result.attempts.size();
  for (const Attempt& attempt : first_few(result.attempts, page_attempts)) {
    json["attempts"].push_back(page_attempt_json(attempt));
  }
  return json;
}

struct Runners {
  size_t count = 0;
  size_t failed = 0;
  std::vector<uint32_t> tests;  // the first few
};

// `order` has the failures first, so that they are among those named.
Json page_changes_json(const Run& run, const std::vector<size_t>& order, const std::vector<uint32_t>& numbers) {
  std::map<Change, Runners> runners;
  for (const Change& change : run.changes) runners[change];
  for (const size_t index : order) {
    const TestResult& result = run.tests[index];
    for (const Change& change : result.changes) {
      Runners& who = runners[change];
      if (who.count++ < page_runners) who.tests.push_back(numbers[index]);
      who.failed += result.verdict ? 1 : 0;
    }
  }
  Json list = Json::array();
  for (const auto& [change, who] : runners) {
    list.push_back({{"change", change}, {"count", who.count}, {"failed", who.failed}, {"tests", who.tests}});
  }
  return list;
}

Json page_names_json(const std::vector<TestId>& tests) {
  Json names = Json::array();
  for (const TestId& test : first_few(tests, page_results)) names.push_back(test.name);
  return names;
}

}  // namespace

Json run_page_json(const Timeline& timeline, const StoredRun& stored) {
  std::vector<uint32_t> numbers;
  std::vector<size_t> order, passing;
  const Run run = timeline.store().load(stored, [&](const ResultSummary& result) {
    const bool noteworthy = is_noteworthy(result);
    if (!noteworthy && (!result.ran_change || result.holds_cases)) return false;
    (noteworthy ? order : passing).push_back(numbers.size());
    numbers.push_back(timeline.joined_number(stored, result.test));
    return true;
  });
  std::ranges::sort(order, {}, [&](size_t index) { return std::pair(!run.tests[index].blocking, index); });

  Json page = {{"base", run.base},
               {"notes", run.notes},
               {"result_count", order.size()},
               {"results", Json::array()},
               {"diffs", Json::array()},
               {"newly_skipped", page_names_json(run.newly_skipped)},
               {"vanished", page_names_json(run.vanished)}};
  for (const size_t index : first_few(order, page_results)) {
    page["results"].push_back(page_result_json(run.tests[index], numbers[index]));
  }
  order.insert(order.end(), passing.begin(), passing.end());
  page["changes"] = page_changes_json(run, order, numbers);
  size_t room = page_diff_bytes;
  for (const FileDiff& diff : run.diffs) {
    const bool fits = diff.patch.size() <= room;
    if (fits) room -= diff.patch.size();
    page["diffs"].push_back({{"file", diff.file}, {"patch", fits ? Json(printable(diff.patch)) : Json()}});
  }
  return page;
}

}  // namespace flakecov
