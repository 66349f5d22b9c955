#include "runner/judge/retry_plan.h"

#include <algorithm>

namespace flakecov {
namespace {

// What is needed of one trial.
struct Rerun {
  const Trial* trial = nullptr;
  const Observation* last = nullptr;  // of the tests that are due; null if it only sets the scene
  std::set<std::string> wanted;
  bool is_whole = false;  // any of its cases may have spoilt a test in another trial, or a check at its own end
};

// The cases up to the last that is due. Those that are not due are left out if the retry is `alone`.
Words cases_to_rerun(const Rerun& rerun, bool alone) {
  Words cases;
  std::set<std::string> seen;
  for (const CaseRun* test = rerun.last->process->cases.data(); test <= rerun.last->test_case; ++test) {
    const bool sets_scene = !alone && test->outcome != Outcome::skipped;
    if ((sets_scene || rerun.wanted.contains(test->name)) && seen.insert(test->name).second)
      cases.push_back(test->name);
  }
  return cases;
}

std::vector<Selection> selections_for(const Rerun& rerun, RetryStrategy strategy, bool alone) {
  const Observation* last = rerun.last;
  Selection selection = rerun.trial->selection;
  selection.repeats = 1;
  if (last == nullptr || last->test_case == nullptr || !last->process->is_root) return {selection};
  selection.framework = last->process->framework;
  selection.repeats = strategy == RetryStrategy::same_process ? 2 : 1;
  if (!alone) {
    // Naming every case would only make the command long.
    const bool needs_all = rerun.is_whole || last->test_case == &last->process->cases.back();
    if (!needs_all) selection.cases = cases_to_rerun(rerun, false);
    return {selection};
  }
  std::vector<Selection> apart;
  for (const std::string& name : cases_to_rerun(rerun, true)) apart.emplace_back(selection).cases = {name};
  return apart;
}

std::set<size_t> started_before_the_end_of(const std::map<size_t, Rerun>& reruns, const PathHistory& history) {
  uint64_t end = 0;
  for (const auto& [number, rerun] : reruns) end = std::max(end, rerun.trial->execution.lifetime.end);
  std::set<size_t> found;
  for (size_t number = 0; number < history.nodes().size() && history.nodes()[number].round == 0; ++number) {
    const PathHistory::Node& node = history.nodes()[number];
    if (node.lifetime().start != 0 && node.lifetime().start < end && !node.trial->is_continuation) found.insert(number);
  }
  return found;
}

}  // namespace

RetryPlan plan_retries(const std::set<const TestRecord*>& due, RetryStrategy strategy, const Settings& settings,
                       const Observer& observer, const LeftoverCheck& leftovers) {
  RetryPlan plan{.strategy = strategy};
  std::map<size_t, Rerun> reruns;  // by the number of the trial
  for (const TestRecord* record : due) {
    plan.tests.insert(record->id);
    for (const Observation* source : record->sources) {
      Rerun& rerun = reruns[source->number];
      rerun.trial = source->trial;
      rerun.wanted.insert(source->id.name);
      rerun.is_whole |= record->may_hide_later_failure;
      // The observations of a trial are in order, and end with those that need all of it.
      rerun.last = std::max(rerun.last, source, std::less<>());
    }
  }
  std::set<size_t> upstream;
  for (const auto& [number, rerun] : reruns) {
    if (!settings.retry_alone) upstream.merge(observer.upstream(number));
  }
  plan.needs_order = !upstream.empty();
  // Without the tests that decide when it runs, a test would miss those that it collides with.
  if (!settings.retry_alone &&
      std::ranges::any_of(due, [](const TestRecord* record) { return !record->rivals.empty(); })) {
    upstream.merge(started_before_the_end_of(reruns, observer.history()));
    plan.needs_order = false;
  }
  for (const size_t number : upstream) {
    const Trial& trial = observer.trial(number);
    // The user's own command would run every test again.
    if (settings.is_test_command(trial.execution.test.command)) continue;
    reruns[number].trial = &trial;
    reruns[number].is_whole = true;
  }
  for (const auto& [number, rerun] : reruns) {
    // A look that the C library makes by itself leaves no mark, and may be for what another test used to make first.
    plan.leftovers.merge(leftovers.made_since(number, rerun.last != nullptr && !rerun.last->reordered.empty()));
    std::ranges::move(selections_for(rerun, strategy, settings.retry_alone), std::back_inserter(plan.selections));
  }
  return plan;
}

}  // namespace flakecov
