#include "runner/judge/order_changes.h"

#include <algorithm>

namespace flakecov {

void OrderChanges::note(const Trial& trial) {
  const Words& picked = trial.selection.cases;
  if (isolates_) isolated_[trial.selection.test].insert(picked.begin(), picked.end());
}

void OrderChanges::note_sequence(const std::vector<Trial>& trials) {
  std::map<const Schedule*, std::vector<const BaseView::Place*>> by_schedule;
  std::set<std::string_view> seen;
  for (const Trial& trial : trials) {
    // Tests that a command or the runner added come in the order in which they happened to start.
    if (trial.is_added || !seen.insert(trial.execution.test.name).second) continue;
    const auto& places = base_.places({"", trial.execution.test.name});
    if (!places.empty() && places.back().scheduled->position > 0)
      by_schedule[places.back().schedule].push_back(&places.back());
  }
  const auto mark = [&](auto first, const auto& end, auto is_before) {
    for (auto farthest = first; first != end; ++first) {
      if (is_before((*first)->scheduled->position, (*farthest)->scheduled->position)) {
        overtaken_.try_emplace(*(*first)->runner_test, *(*farthest)->runner_test);
      } else {
        farthest = first;
      }
    }
  };
  for (const auto& [schedule, places] : by_schedule) {
    mark(places.begin(), places.end(), std::less());
    mark(places.rbegin(), places.rend(), std::greater());
  }
}

Reach OrderChanges::position_change(const std::string& test) const {
  Reach reach;
  if (const auto other = overtaken_.find(test); other != overtaken_.end()) {
    reach.add(catalog_.id_of(
        Change{.kind = "test-order", .detail = "a test has changed places with " + other->second, .weak = true}));
  }
  return reach;
}

// What happens at exit comes after every case, so even the loss of the last one can break it.
Reach OrderChanges::sequence_change(const Observation& whole) {
  Reach reach;
  const auto& places = base_.places(whole.id);
  if (places.empty() || isolates_) return reach;
  for (const FrameworkProcess& process : whole.trial->execution.trace.processes) {
    if (!process.finished) continue;
    ScheduledProcess now{.program = modules_.program_name(process.program)};
    for (const CaseRun& test : process.cases) {
      // Those that a failed set-up kept from running are the failure's effect, not its cause.
      const bool was_held_up =
          process.failed_outside_cases && base_.standing({now.program, test.name}) == AtBase::passed;
      if (took_part(test.outcome) || was_held_up) now.cases.push_back(test.name);
    }
    if (std::ranges::none_of(places, [&](const auto& place) { return place.scheduled->processes.contains(now); })) {
      reach.add(catalog_.id_of(
          Change{.kind = "test-order", .detail = "its program ran other cases than at the base", .weak = true}));
    }
  }
  return reach;
}

Reach OrderChanges::order_change(const Observation& observation, Predecessors predecessors, const Reach& reordering,
                                 BaseComparison& comparison) {
  const Trial& trial = *observation.trial;
  const auto& cases = observation.process->cases;
  const bool is_alone =
      predecessors == Predecessors() && std::ranges::count_if(cases, took_part, &CaseRun::outcome) == 1;
  const bool is_isolated = is_alone && isolates_ && !trial.selection.cases.empty();
  const std::optional<bool> keeps_order = comparison.keeps_order(observation.id, predecessors);
  if (!keeps_order) return is_isolated || (is_alone && picks_cases(trial.execution)) ? Reach() : reordering;
  if (*keeps_order) return {};
  const auto survivors = [&](const BaseView::Place& place) {
    const auto [entry, is_new] = survivors_.try_emplace(place.process, 0);
    const auto& still_run = isolated_[*place.runner_test];
    const Words& then = place.process->cases;
    while (is_new && entry->second < then.size() && still_run.contains(then[entry->second])) ++entry->second;
    return entry->second;
  };
  if (is_isolated && comparison.lost_no_predecessor(observation.id, survivors)) return {};
  Reach reach;
  reach.add(catalog_.id_of(Change{
      .kind = "test-order", .detail = "other cases ran before it in its process than at the base", .weak = true}));
  return reach;
}

}  // namespace flakecov
