#include "analyzer/history/timeline.h"

namespace flakecov {

Timeline::Timeline(const Store& store) : store_(store), runs_(store.runs()), tests_(store.tests()) {
  std::multimap<std::string_view, uint32_t> cases;
  for (uint32_t number = 0; number < tests_.size(); ++number) {
    numbers_.emplace(tests_[number], number);
    if (tests_[number].program.empty()) continue;
    cases.emplace(tests_[number].name, number);
    case_names_.insert(tests_[number].name);
  }
  for (uint32_t number = 0; number < tests_.size(); ++number) {
    const bool joins = tests_[number].program.empty() && cases.count(tests_[number].name) == 1;
    joined_.push_back(joins ? cases.find(tests_[number].name)->second : number);
  }
}

std::optional<uint32_t> Timeline::number_of(const TestId& test) const {
  auto found = numbers_.find(test);
  if (found == numbers_.end() && !case_names_.contains(test.name)) found = numbers_.find({"", test.name});
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

RunSummary Timeline::read(const StoredRun& run) const {
  RunSummary summary = store_.summary(run);
  for (ResultSummary& result : summary.results) {
    result.test = joined_number(run, result.test);
    if (result.holds_cases && !result.verdict && result.passes + result.failures > 0) {
      result = {.test = result.test, .outcome = Outcome::passed, .holds_cases = true, .passes = 1};
    }
  }
  return summary;
}

}  // namespace flakecov
