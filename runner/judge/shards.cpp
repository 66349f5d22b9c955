#include "runner/judge/shards.h"

#include <algorithm>
#include <unordered_map>

#include "support/hash.h"

namespace flakecov {

bool Shard::holds(const std::string& name) const {
  return std::stoull(hash_text(name).substr(0, 15), nullptr, 16) % count + 1 == static_cast<uint64_t>(index);
}

std::vector<Selection> selections_of_shard(const std::vector<Selection>& selections,
                                           const std::vector<SuiteTest>& tests, Shard shard) {
  std::unordered_map<std::string, const SuiteTest*> by_name;
  for (const SuiteTest& test : tests) by_name[test.name] = &test;
  std::vector<bool> is_ours;
  Words pending;
  for (const Selection& selection : selections) {
    is_ours.push_back(shard.holds(selection.test + " " + join(selection.cases, " ")));
    if (is_ours.back()) pending.push_back(selection.test);
  }
  std::set<std::string> needed;
  while (!pending.empty()) {
    const auto test = by_name.find(pending.back());
    pending.pop_back();
    if (test == by_name.end()) continue;
    for (const std::string& name : test->second->prerequisites) {
      if (needed.insert(name).second) pending.push_back(name);
    }
  }
  std::vector<Selection> ours;
  for (size_t i = 0; i < selections.size(); ++i) {
    if (is_ours[i] || needed.contains(selections[i].test)) ours.push_back(selections[i]);
  }
  return ours;
}

}  // namespace flakecov
