#include "runner/judge/excuses.h"

#include <fmt/format.h>

#include "analyzer/history/gate.h"

namespace flakecov {
namespace {

void apply_allowances(Run& run, const Settings& settings, TargetBranch& target) {
  for (TestResult& test : run.tests) {
    if (!test.blocking || !settings.allowed.contains(*test.verdict)) continue;
    const std::string objection = test.verdict == Verdict::still_failing ? target.objection(test) : "";
    test.blocking = !objection.empty();
    test.notes.push_back(test.blocking ? fmt::format("--allow still-failing does not excuse it: {}.", objection)
                                       : fmt::format("It does not block, by --allow {}.", name_of(*test.verdict)));
  }
}

bool may_be_broken_by_change(const TestResult& test, TargetBranch& target) {
  if (test.verdict == Verdict::still_failing) return target.is_broken_only_here(test.id);
  return test.verdict == Verdict::suspect ||
         (test.at_base == Outcome::passed && test.verdict != Verdict::infrastructure);
}

// Or one commit could break a test and silence it.
void drop_new_entries_for_regressions(Run& run, GatePolicy& gate, const Store& store, TargetBranch& target) {
  std::optional<std::vector<QuarantineEntry>> earlier;
  const auto holds = [&](const std::vector<QuarantineEntry>& entries, const TestId& test) {
    const QuarantineEntry* entry = find_quarantine(entries, test, run.started);
    return entry != nullptr && !entry->has_expired(run.started);
  };
  for (TestResult& test : run.tests) {
    if (!test.blocking || run.base.empty() || !holds(gate.quarantine, test.id)) continue;
    if (!earlier) earlier = target.earlier_quarantine();
    if (holds(*earlier, test.id) || store.was_ever_proven_flaky(test.id) || !may_be_broken_by_change(test, target))
      continue;
    std::erase_if(gate.quarantine, [&](const QuarantineEntry& entry) { return holds({entry}, test.id); });
    test.notes.emplace_back(
        "Its quarantine does not excuse it: this very change adds the entry, and the test was never proven flaky.");
  }
}

}  // namespace

void apply_excuses(Run& run, const Settings& settings, GatePolicy gate, const Store& store, TargetBranch& target) {
  apply_allowances(run, settings, target);
  drop_new_entries_for_regressions(run, gate, store, target);
  apply_gate(run, store, gate);
}

}  // namespace flakecov
