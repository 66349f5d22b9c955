#include "analyzer/history/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analyzer/history/probation.h"
#include "support/error.h"

namespace flakecov {
namespace {

// A test's failed attempts since its last pass, and how it did before them.
struct Streak {
  uint64_t length = 0;
  bool ran_change = false;
  uint64_t earlier_attempts = 0;
  uint64_t earlier_failures = 0;

  void extend(const ResultSummary& result) {
    length += result.failures;
    ran_change |= result.failures > 0 && result.ran_change && result.verdict != Verdict::flaky;
    if (result.passes == 0) return;
    earlier_failures += length;
    earlier_attempts += length + result.passes;
    length = 0;
    ran_change = false;
  }

  // By Laplace's rule, so that a short history claims little.
  double usual_rate() const { return (earlier_failures + 1.0) / (earlier_attempts + 2.0); }
  bool is_beyond_chance() const { return length >= 2 && std::pow(usual_rate(), length) < 0.01; }
};

class GateHistory {
 public:
  GateHistory(const Store& store, const GatePolicy& policy)
      : timeline_(store), probation_(policy, timeline_), streaks_(timeline_.tests().size()) {
    for (const StoredRun& stored : timeline_.runs()) {
      if (stored.run.kind == RunKind::stress) continue;
      const RunSummary summary = timeline_.read(stored);
      probation_.observe(stored.run, summary);
      for (const ResultSummary& result : summary.results) streaks_[result.test].extend(result);
    }
  }

  const Probation& probation() const { return probation_; }

  Standing standing(const TestId& test) const {
    const auto number = timeline_.number_of(test);
    return number ? probation_.standing(*number) : Standing();
  }

  Streak streak(const TestId& test) const {
    const auto number = timeline_.number_of(test);
    return number ? streaks_[*number] : Streak();
  }

 private:
  Timeline timeline_;
  Probation probation_;
  std::vector<Streak> streaks_;
};

void excuse_quarantined(TestResult& result, const QuarantineEntry& entry, Streak streak, Run& run) {
  result.blocking = false;
  result.notes.push_back("It cannot block: it is quarantined: " + entry.describe() + ".");
  streak.extend(summarize(result));
  if (!streak.ran_change || !streak.is_beyond_chance()) return;
  run.notes.push_back(fmt::format(
      "THE CHANGE BROKE A QUARANTINED TEST: {} ran changed code and has failed {} times in a row, which its usual "
      "failure rate of {:.0f}% cannot explain. Tell {}.",
      result.id.name, streak.length, 100 * streak.usual_rate(), entry.owner));
}

void excuse_if_on_probation(TestResult& result, const Run& run, const GateHistory& history, const GatePolicy& policy) {
  const Standing standing = history.standing(result.id);
  const bool is_new = !standing.seen && policy.probation && !history.probation().is_founding(run);
  if (!standing.on_probation && !is_new) return;
  result.blocking = false;
  result.notes.emplace_back("It cannot block: it is on probation until it has run cleanly for long enough.");
}

// The quarantine file as it differs from what the store last saw of it.
std::vector<GateChange> quarantine_changes(const Store& store, const GatePolicy& policy, int64_t now) {
  const std::string quarantined(name_of(GateState::quarantined));
  const std::string released = "released";
  std::set<TestId> held;
  for (const GateChange& change : store.gate_changes()) {
    if (change.state == quarantined) held.insert(change.test);
    if (change.state == released) held.erase(change.test);
  }
  std::vector<GateChange> changes;
  if (held.empty() && policy.quarantine.empty()) return changes;
  for (const TestId& test : store.tests()) {
    const QuarantineEntry* entry = find_quarantine(policy.quarantine, test, now);
    const bool holds = entry != nullptr && !entry->has_expired(now);
    if (holds && !held.contains(test)) changes.push_back({test, now, quarantined, entry->describe()});
    if (!holds && held.contains(test)) {
      changes.push_back({test, now, released, entry != nullptr ? "its quarantine expired" : "its entry was removed"});
    }
  }
  return changes;
}

}  // namespace

GatePolicy complete_gate_policy(GatePolicy policy, const fs::path& root) {
  if (policy.good_rate <= 0 || policy.bad_rate <= policy.good_rate || policy.bad_rate >= 1) {
    throw Error("[gate] needs 0 < good-rate < bad-rate < 1");
  }
  if (policy.error_rate <= 0 || policy.error_rate >= 0.5) throw Error("[gate] needs 0 < error-rate < 0.5");
  policy.quarantine = read_quarantine(root / quarantine_file_name);
  return policy;
}

void apply_gate(Run& run, const Store& store, const GatePolicy& policy) {
  std::optional<GateHistory> replayed;
  const auto history = [&]() -> const GateHistory& { return replayed ? *replayed : replayed.emplace(store, policy); };
  for (TestResult& result : run.tests) {
    if (!result.verdict) continue;
    const QuarantineEntry* entry = find_quarantine(policy.quarantine, result.id, run.started);
    if (entry != nullptr && !entry->has_expired(run.started)) {
      excuse_quarantined(result, *entry, history().streak(result.id), run);
      continue;
    }
    if (entry != nullptr) result.notes.push_back("Its quarantine has expired: " + entry->describe() + ".");
    if (result.blocking && (policy.probation || policy.demote)) excuse_if_on_probation(result, run, history(), policy);
  }
}

void record_gate_changes(Store& store, const GatePolicy& policy, int64_t now) {
  if (policy.probation || policy.demote) store.record_gate_changes(GateHistory(store, policy).probation().changes());
  store.record_gate_changes(quarantine_changes(store, policy, now));
}

}  // namespace flakecov
