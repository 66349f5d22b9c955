#include "runner/judge/base_view.h"

namespace flakecov {

BaseView::BaseView(const BuiltProject& project, const Store& store, const Fingerprints& fingerprints)
    : has_base_(!project.base.empty()), is_trusted_(project.trust_base) {
  if (!has_base_) return;
  baseline_ = store.baseline(project.base, project.configuration, project.options).value_or(Baseline());
  for (const std::string& key : std::set(baseline_.schedules.begin(), baseline_.schedules.end())) {
    if (auto schedule = decode<Schedule>(store.blob(key).value_or(""))) schedules_.push_back(std::move(*schedule));
  }
  std::map<int, std::set<int>> shards;
  for (const Schedule& schedule : schedules_) {
    index(schedule);
    const std::string filter = fingerprints.of_filter(schedule.salt);
    is_covered_ = is_covered_ && (filter.empty() || filter == schedule.filter);
    if (schedule.is_whole && (schedule.filter.empty() || schedule.filter == filter)) {
      shards[schedule.shard_count].insert(schedule.shard);
      covers_this_run_ = covers_this_run_ || std::ssize(shards[schedule.shard_count]) == schedule.shard_count;
    }
  }
}

void BaseView::index(const Schedule& schedule) {
  for (const auto& [name, test] : schedule.tests) {
    places_[{"", name}].push_back({&schedule, &name, &test, nullptr, {}});
    passed_over_.insert(test.passed_over.begin(), test.passed_over.end());
    for (const ScheduledProcess& process : test.processes) {
      Predecessors predecessors;
      for (size_t i = 0; i < process.cases.size(); ++i) {
        places_[{process.program, process.cases[i]}].push_back({&schedule, &name, &test, &process, predecessors, i});
        predecessors.append(process.cases[i]);
      }
    }
  }
}

AtBase BaseView::standing(const TestId& test) const {
  if (!has_base_) return AtBase::no_base;
  if (const auto found = baseline_.tests.find(test); found != baseline_.tests.end()) {
    return standing_at_base(found->second.outcome, found->second.verdict);
  }
  // It was there and left no result: it failed as its runner expected, or its program never started.
  if (passed_over_.contains(test) || places_.contains(test)) return AtBase::no_result;
  if (covers_this_run_) return AtBase::absent;
  return is_trusted_ ? AtBase::passed : AtBase::no_result;
}

const std::vector<BaseView::Place>& BaseView::places(const TestId& test) const {
  static const std::vector<Place> none;
  const auto found = places_.find(test);
  return found == places_.end() ? none : found->second;
}

std::set<std::string> BaseView::states_found(const std::string& file_fingerprint, const std::string& test) const {
  std::set<std::string> states;
  for (const Schedule& schedule : schedules_) {
    const auto file = schedule.found.find(file_fingerprint);
    if (file == schedule.found.end() || !file->second.contains(test)) continue;
    // What a test found when it failed is no proof of anything.
    if (standing({"", test}) == AtBase::passed)
      states.insert(file->second.at(test).begin(), file->second.at(test).end());
  }
  return states;
}

std::set<std::string> BaseView::writers(const std::string& file_fingerprint) const {
  std::set<std::string> names;
  for (const Schedule& schedule : schedules_) {
    const auto found = schedule.writers.find(file_fingerprint);
    if (found != schedule.writers.end()) names.insert(found->second.begin(), found->second.end());
  }
  return names;
}

}  // namespace flakecov
