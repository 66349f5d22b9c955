#include "runner/judge/held_up.h"

namespace flakecov {

HeldUpTests::HeldUpTests(const Ledger& ledger) : ledger_(ledger) {
  for (const TestRecord& record : ledger.records()) {
    if (record.outcome() != Outcome::not_run) continue;
    const SuiteTest& test = record.sources.front()->trial->execution.test;
    by_obstacle_.emplace(test.name, &record);
    for (const std::string& name : test.prerequisites) by_obstacle_.emplace(name, &record);
  }
}

std::set<const TestRecord*> HeldUpTests::behind(const TestRecord& failure) const {
  std::set<const TestRecord*> found;
  std::set<std::string> seen;
  Words pending;
  for (const Observation* source : failure.sources) pending.push_back(source->runner_test());
  while (!pending.empty()) {
    const std::string obstacle = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(obstacle).second) continue;
    for (auto [entry, end] = by_obstacle_.equal_range(obstacle); entry != end; ++entry) {
      found.insert(entry->second);
      pending.push_back(entry->second->sources.front()->runner_test());
    }
  }
  return found;
}

std::set<const TestRecord*> HeldUpTests::behind_infrastructure() const {
  std::set<const TestRecord*> found;
  std::set<const TestRecord*> behind_others;
  for (const TestRecord& record : ledger_.records()) {
    if (!record.is_failing()) continue;
    (ledger_.verdict(record) == Verdict::infrastructure ? found : behind_others).merge(behind(record));
  }
  std::erase_if(found, [&](const TestRecord* record) { return behind_others.contains(record); });
  return found;
}

}  // namespace flakecov
