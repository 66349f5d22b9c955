#include "runner/judge/retry_policy.h"

#include <fnmatch.h>

#include <algorithm>

namespace flakecov {

std::string_view name_of(RetryStrategy strategy) {
  if (strategy == RetryStrategy::same_process) return "same-process";
  return strategy == RetryStrategy::clean ? "clean" : "fresh-process";
}

RetryStrategy RetryPolicy::strategy(size_t round) const {
  const auto& strategies = settings_.retry_strategies;
  return strategies.empty() ? RetryStrategy::fresh_process : strategies[std::min(round, strategies.size() - 1)];
}

std::optional<int> RetryPolicy::retries_asked_for(const TestRecord& record) const {
  if (settings_.retries == 0) return 0;
  for (const auto& [pattern, count] : settings_.retry_overrides) {
    if (pattern == record.id.name || fnmatch(pattern.c_str(), record.id.name.c_str(), 0) == 0) return count;
  }
  return settings_.retries;
}

int RetryPolicy::retries_by_default(const TestRecord& record, Verdict verdict) const {
  const Attempt& first = record.attempts.front();
  const bool deserves_one = verdict == Verdict::likely_flaky ||
                            judge(ledger_.evidence(record, 1)).doubt_code == stopped_early || first.infrastructure ||
                            (verdict == Verdict::suspect && store_.was_proven_flaky(record.id, first.message));
  return deserves_one ? std::max<int>(1, settings_.retry_strategies.size()) : 0;
}

std::set<TestId> RetryPolicy::flakes_that_tested_nothing() {
  std::vector<const TestRecord*> flakes;
  Reach tried;  // by a test that passed, or that blocks anyway
  for (const TestRecord& record : ledger_.records()) {
    if (record.is_failing() && ledger_.verdict(record) == Verdict::flaky) {
      flakes.push_back(&record);
    } else if (!record.is_explained) {
      tried.add(record.direct);
    }
  }
  std::set<TestId> found;
  for (const TestRecord* flake : flakes) {
    Reach in_reach;
    for (const Observation* source : flake->sources) {
      for (const KnownModule* module : source->scan->started) in_reach.add(module->probes);
    }
    // One command stands for all tests, and stops at the first program that fails.
    if (flake->id.program.empty() && flake->sources.front()->trial->execution.test.command == settings_.test_command)
      in_reach.add(observer_.modules().everything());
    Reach untried;
    for (const size_t id : in_reach.ids()) {
      if (!tried.has(id)) untried.add(id);
    }
    if (observer_.catalog().has_strong_change(untried)) found.insert(flake->id);
  }
  return found;
}

std::vector<TestRecord*> RetryPolicy::left_unrun_by(const TestRecord& record,
                                                    const std::multimap<std::string, TestRecord*>& unrun) const {
  std::vector<TestRecord*> found;
  std::set<std::string> seen;
  Words pending;
  for (const Observation* source : record.sources) pending.push_back(source->runner_test());
  while (!pending.empty()) {
    const auto [first, end] = unrun.equal_range(pending.back());
    const bool is_new = seen.insert(pending.back()).second;
    pending.pop_back();
    for (auto entry = first; is_new && entry != end; ++entry) {
      found.push_back(entry->second);
      pending.push_back(entry->second->sources.front()->runner_test());
    }
  }
  return found;
}

RetryPlan RetryPolicy::next_plan(const std::vector<SuiteTest>& listed, RetryStrategy strategy) {
  std::multimap<std::string, TestRecord*> unrun;  // by the tests of the runner's whose failure may be why
  for (TestRecord& record : ledger_.records()) {
    if (record.outcome() != Outcome::not_run) continue;
    const SuiteTest& test = record.sources.front()->trial->execution.test;
    unrun.emplace(test.name, &record);
    for (const std::string& name : test.prerequisites) unrun.emplace(name, &record);
  }
  const std::set<TestId> tested_nothing = flakes_that_tested_nothing();
  std::vector<TestRecord*> due;
  std::set<TestRecord*> held_up;
  for (TestRecord& record : ledger_.records()) {
    if (!record.is_failing()) continue;
    const Verdict verdict = *ledger_.verdict(record);
    const std::vector<TestRecord*> left_unrun = left_unrun_by(record, unrun);
    const bool left_work = verdict == Verdict::flaky && (!left_unrun.empty() || tested_nothing.contains(record.id));
    const std::optional<int> asked = retries_asked_for(record);
    if (record.retries >= (asked ? *asked : left_work ? 1 : retries_by_default(record, verdict))) continue;
    ++record.retries;
    due.push_back(&record);
    held_up.insert(left_unrun.begin(), left_unrun.end());
  }
  due.insert(due.end(), held_up.begin(), held_up.end());
  return plan_for(due, listed, strategy);
}

Selection RetryPolicy::selection_for(const Rerun& rerun, RetryStrategy strategy) const {
  const Observation& last = *rerun.last;
  Selection selection = last.trial->selection;
  selection.repeats = 1;
  if (last.test_case == nullptr || !last.process->is_root) return selection;
  selection.repeats = strategy == RetryStrategy::same_process ? 2 : 1;
  // Naming every case would only make the command long.
  if (!settings_.retry_alone && last.test_case == &last.process->cases.back()) {
    selection.framework = last.process->framework;
    return selection;
  }
  selection = {selection.test, last.process->framework, {}, selection.repeats};
  std::set<std::string> seen;
  for (const CaseRun* test = last.process->cases.data(); test <= last.test_case; ++test) {
    const bool came_before = !settings_.retry_alone && test->outcome != Outcome::skipped;
    if ((came_before || rerun.wanted.contains(test->name)) && seen.insert(test->name).second) {
      selection.cases.push_back(test->name);
    }
  }
  return selection;
}

RetryPlan RetryPolicy::plan_for(const std::vector<TestRecord*>& due, const std::vector<SuiteTest>& listed,
                                RetryStrategy strategy) {
  RetryPlan plan;
  std::map<size_t, Rerun> reruns;  // by the number of the trial
  for (const TestRecord* record : due) {
    plan.tests.insert(record->id);
    for (const Observation* source : record->sources) {
      Rerun& rerun = reruns[source->number];
      rerun.wanted.insert(source->id.name);
      // The observations of a trial are in order, and end with those that need all of it.
      rerun.last = std::max(rerun.last, source, std::less<>());
    }
  }
  std::map<std::string, std::vector<Selection>> by_test;
  std::set<std::string> upstream;
  for (const auto& [number, rerun] : reruns) {
    const Selection selection = selection_for(rerun, strategy);
    if (settings_.retry_alone && rerun.last->test_case != nullptr && !selection.cases.empty()) {
      for (const std::string& name : selection.cases) {
        by_test[selection.test].push_back({selection.test, selection.framework, {name}, selection.repeats});
      }
    } else {
      by_test[selection.test].push_back(selection);
    }
    if (!settings_.retry_alone) upstream.merge(observer_.upstream(*rerun.last));
  }
  plan.needs_order = !upstream.empty();
  for (const SuiteTest& test : listed) {
    if (auto own = by_test.extract(test.name)) {
      plan.selections.insert(plan.selections.end(), own.mapped().begin(), own.mapped().end());
    } else if (upstream.contains(test.name) && test.command != settings_.test_command) {
      plan.selections.push_back({.test = test.name});
    }
  }
  // Those that the runner added: fixtures that the user's filter leaves out, and Automake's tests.
  for (const auto& [name, rest] : by_test) plan.selections.insert(plan.selections.end(), rest.begin(), rest.end());
  return plan;
}

}  // namespace flakecov
