#include "runner/judge/base_comparison.h"

#include <algorithm>

namespace flakecov {

const Definition& BaseComparison::definition(const std::string& salt) {
  const auto [entry, is_new] = by_salt_.try_emplace(salt);
  if (is_new) entry->second = fingerprints_.of(execution_, salt);
  return entry->second;
}

Reach BaseComparison::definition_change(const TestId& test, Outcome outcome) {
  Reach reach;
  const auto& places = base_.places(test);
  if (places.empty()) {
    if (base_.standing(test) == AtBase::passed && !base_.is_trusted()) {
      reach.add(catalog_.id_of(Doubt{"no-schedule", "the store does not hold how the test was defined at the base",
                                     "Run flakecov on the base commit again."}));
    }
    return reach;
  }
  const double timeout = execution_.test.timeout_seconds;
  bool is_same = false;
  bool had_no_more_time = false;
  for (const BaseView::Place& place : places) {
    const Definition& now = definition(place.schedule->salt);
    const Definition& then = place.scheduled->definition;
    if (test.program.empty() ? now.exact != then.exact : now.for_cases != then.for_cases) continue;
    is_same = true;
    const double timeout_then = place.scheduled->timeout_seconds;
    had_no_more_time = had_no_more_time || timeout == 0 || (timeout_then > 0 && timeout_then <= timeout);
  }
  if (!is_same) {
    reach.add(catalog_.id_of(
        Change{.kind = "test-definition", .detail = "the test's command, folder, environment or properties differ"}));
  } else if (outcome == Outcome::timed_out && !had_no_more_time) {
    reach.add(catalog_.id_of(Change{.kind = "test-definition", .detail = "the test's timeout is shorter"}));
  }
  return reach;
}

std::optional<bool> BaseComparison::keeps_order(const TestId& test, Predecessors predecessors) const {
  const auto& places = base_.places(test);
  if (places.empty()) return std::nullopt;
  return std::ranges::find(places, predecessors, &BaseView::Place::predecessors) != places.end();
}

bool BaseComparison::lost_no_predecessor(const TestId& test,
                                         const std::function<size_t(const BaseView::Place&)>& survivors) {
  return std::ranges::any_of(base_.places(test), [&](const BaseView::Place& place) {
    return place.scheduled->definition.exact == definition(place.schedule->salt).exact &&
           survivors(place) >= place.position;
  });
}

}  // namespace flakecov
