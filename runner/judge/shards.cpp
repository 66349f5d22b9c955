#include "runner/judge/shards.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace flakecov {

std::vector<size_t> items_of_shard(const std::vector<ShardItem>& items, Shard shard) {
  // Whole microseconds add up alike on every machine. Even the shortest test has to be started.
  constexpr int64_t starting_cost = 1000;
  std::vector<int64_t> costs;
  int64_t known_total = 0;
  int64_t known_count = 0;
  for (const ShardItem& item : items) {
    costs.push_back(item.seconds < 0 ? -1 : static_cast<int64_t>(std::min(item.seconds, 1e6) * 1e6));
    known_total += std::max<int64_t>(costs.back(), 0);
    known_count += costs.back() >= 0 ? 1 : 0;
  }
  std::ranges::replace(costs, int64_t{-1}, known_total / std::max<int64_t>(known_count, 1));

  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](size_t a, size_t b) {
    return std::tie(costs[b], items[a].name, a) < std::tie(costs[a], items[b].name, b);
  });
  std::set<std::pair<int64_t, int>> loads;
  for (int index = 1; index <= shard.count; ++index) loads.emplace(0, index);
  std::vector<size_t> ours;
  for (const size_t item : order) {
    const auto [load, index] = loads.extract(loads.begin()).value();
    if (index == shard.index) ours.push_back(item);
    loads.emplace(load + costs[item] + starting_cost, index);
  }
  std::ranges::sort(ours);
  return ours;
}

std::vector<Selection> selections_of_shard(const std::vector<Selection>& selections,
                                           const std::vector<SuiteTest>& tests,
                                           const std::map<TestId, double>& durations, Shard shard) {
  std::unordered_map<std::string, const SuiteTest*> by_name;
  for (const SuiteTest& test : tests) by_name[test.name] = &test;
  std::vector<ShardItem> items;
  for (const Selection& selection : selections) {
    TestId id{"", selection.test};
    const std::string name = id.name + " " + join(selection.cases, " ");
    const Words& command = by_name.at(selection.test)->command;
    if (selection.cases.size() == 1 && !command.empty()) id = {fs::path(command[0]).filename(), selection.cases[0]};
    const auto known = durations.find(id);
    items.push_back({name, known == durations.end() ? -1 : known->second});
  }
  std::vector<bool> is_ours(selections.size());
  Words pending;
  for (const size_t item : items_of_shard(items, shard)) {
    is_ours[item] = true;
    pending.push_back(selections[item].test);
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
