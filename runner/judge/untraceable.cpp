#include "runner/judge/untraceable.h"

#include <algorithm>
#include <csignal>

namespace flakecov {

void run_untraced_if_needed(Trial& trial, Suite& suite, const BaseView& base, const Conditions& conditions) {
  Execution& traced = trial.execution;
  if (!is_failure(traced.outcome) || trial.selection.untraced || pending_interrupt() != 0) return;
  const TestId id{"", traced.test.name};
  const Tracing at_base = base.places(id).empty() ? Tracing::plain : base.places(id).back().scheduled->tracing;
  const bool is_known = at_base == Tracing::untraced;
  if (!is_known && !traced.trace.is_confined && traced.signal != SIGSYS && traced.exit_code != 128 + SIGSYS) return;
  const bool hit_nothing =
      std::ranges::all_of(traced.trace.intervals, [](const Interval& it) { return it.slots.empty(); });
  if (at_base == Tracing::confined && base.standing(id) == AtBase::passed && hit_nothing) return;
  if (!is_known && !is_failure(suite.run({trial.selection}, conditions).front().outcome)) return;

  Selection selection = trial.selection;
  selection.untraced = true;
  Execution untraced = std::move(suite.run({selection}, conditions).front());
  if (!is_known && untraced.outcome != Outcome::passed) return;
  // What it was seen to reach before it died still counts.
  untraced.trace = {.intervals = std::move(traced.trace.intervals)};
  trial.selection = std::move(selection);
  traced = std::move(untraced);
}

}  // namespace flakecov
