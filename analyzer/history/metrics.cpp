#include "analyzer/history/metrics.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analyzer/history/alerts.h"
#include "analyzer/history/calendar.h"

namespace flakecov {
namespace {

constexpr double high_severity = 30;
constexpr double recency_half_life_days = 3;
constexpr int64_t quiet_spell = 90 * seconds_per_day;  // a flake after this long without one is a new onset
constexpr size_t contributors_listed = 10;

// Touched for every result of the history, so it is kept apart from what only failures need.
struct Tally {
  int runs = 0;
  int clean = 0;
  int judged = 0;  // runs with coverage
  int exposed = 0;
  bool listed = false;
  // Its latest clean run, and the latest before that at another commit. Commits are numbered for speed.
  int clean_commit = -1;
  int clean_commit_before = -1;
};

struct Troubles {
  TestMetrics metrics;
  double failure_positions = 0;
  int64_t last_flake = 0;
  std::map<std::string, MessageGroup> groups;
};

double severity_of(const TestMetrics& test, int64_t now) {
  if (!test.last_failure) return 0;
  const double frequency = std::sqrt(1.0 * (test.flakes() + test.broken) / test.runs);
  const double days = std::max(0.0, 1.0 * (now - *test.last_failure) / seconds_per_day);
  const double recency = (1 + std::exp2(-days / recency_half_life_days)) / 2;
  const double weight = test.state == GateState::gating ? 1 : 0.5;
  return std::min(100.0, 100 * frequency * recency * (1 + test.trend / 4)) * weight;
}

// A flake that coverage proved lowers stability and not reliability, but it is no sign of a real bug.
std::optional<int> priority_of(const TestMetrics& test) {
  if (!test.last_failure) return std::nullopt;
  return (test.severity >= high_severity ? 1 : 3) + (test.flakes() >= test.broken ? 0 : 1);
}

class MetricsCollector {
 public:
  MetricsCollector(const Timeline& timeline, int64_t window_start)
      : timeline_(timeline),
        window_start_(window_start),
        tallies_(timeline.tests().size()),
        troubles_(tallies_.size()) {}

  void observe(const StoredRun& stored, const RunSummary& summary) {
    const int commit = number_commit(stored.run.commit);
    const bool in_window = stored.run.started >= window_start_;
    for (const ResultSummary& result : summary.results) {
      const Showing showing = showing_of(result);
      follow_onset(result.test, stored.run, commit, showing);
      if (!in_window || showing == Showing::none) continue;
      Tally& tally = tallies_[result.test];
      if (showing != Showing::clean || result.retry_seconds > 0) count_trouble(stored, summary, result, showing);
      tally.listed |= !result.holds_cases || result.verdict.has_value();
      if (showing == Showing::infrastructure) continue;
      ++tally.runs;
      tally.clean += showing == Showing::clean ? 1 : 0;
      if (stored.run.kind != RunKind::run) continue;
      ++tally.judged;
      tally.exposed += result.ran_change || result.near_change ? 1 : 0;
    }
  }

  // Empty for a test with nothing to show in the window.
  std::optional<TestMetrics> take(uint32_t number) {
    const Tally& tally = tallies_[number];
    if (!tally.listed) return std::nullopt;
    Troubles& troubles = troubles_[number];
    TestMetrics test = std::move(troubles.metrics);
    test.number = number;
    test.id = timeline_.tests()[number];
    test.runs = tally.runs;
    test.ended_in_pass += tally.clean;
    if (tally.judged > 0) test.exposure = 1.0 * tally.exposed / tally.judged;
    if (test.last_failure) test.trend = 2 * troubles.failure_positions / (test.flakes() + test.broken) / test.runs - 1;
    if (test.flakes() == 0) test.onset.reset();
    for (auto& [signature, group] : troubles.groups) test.groups.push_back(std::move(group));
    troubles.groups.clear();
    std::ranges::sort(test.groups, std::greater(),
                      [](const MessageGroup& group) { return std::pair(group.count, group.last_seen); });
    return test;
  }

 private:
  int number_commit(const std::string& commit) {
    const auto [entry, is_new] = commit_numbers_.try_emplace(commit, commits_.size());
    if (is_new) commits_.push_back(commit);
    return entry->second;
  }

  void follow_onset(uint32_t test, const Run& run, int commit, Showing showing) {
    Tally& tally = tallies_[test];
    if (showing == Showing::clean && commit != tally.clean_commit) {
      tally.clean_commit_before = std::exchange(tally.clean_commit, commit);
    }
    if (!is_flake(showing)) return;
    Troubles& troubles = troubles_[test];
    if (!troubles.metrics.onset || run.started - troubles.last_flake > quiet_spell) {
      const int clean = tally.clean_commit == commit ? tally.clean_commit_before : tally.clean_commit;
      troubles.metrics.onset = {clean < 0 ? "" : commits_[clean], run.commit, run.started};
    }
    troubles.last_flake = run.started;
  }

  void count_trouble(const StoredRun& stored, const RunSummary& summary, const ResultSummary& result, Showing showing) {
    Troubles& troubles = troubles_[result.test];
    TestMetrics& test = troubles.metrics;
    test.retry_seconds += result.retry_seconds;
    if (showing == Showing::infrastructure) ++test.infrastructure;
    if (showing == Showing::infrastructure || showing == Showing::clean) return;
    ++(showing == Showing::mixed ? test.mixed : showing == Showing::broken ? test.broken : test.proven_flakes);
    test.ended_in_pass += result.outcome == Outcome::passed ? 1 : 0;
    test.last_failure = stored.run.started;
    troubles.failure_positions += tallies_[result.test].runs + 0.5;
    group_failure(troubles.groups, summary.messages[result.message], stored);
  }

  // Messages that never repeat, such as those with a random name, must not take memory without bound.
  static void group_failure(std::map<std::string, MessageGroup>& groups, const std::string& message,
                            const StoredRun& stored) {
    constexpr size_t most_groups = 10;
    static const std::string others = "(other messages)";
    const std::string signature = failure_signature(message);
    const bool has_room = groups.size() < most_groups || groups.contains(signature);
    MessageGroup& group = groups[has_room ? signature : others];
    if (group.count++ == 0) group.first_seen = stored.run.started;
    group.message = has_room ? message : others;
    group.last_seen = stored.run.started;
    group.last_run = stored.id;
  }

  const Timeline& timeline_;
  int64_t window_start_;
  std::vector<Tally> tallies_;
  std::vector<Troubles> troubles_;
  std::map<std::string, int> commit_numbers_;
  std::vector<std::string> commits_;
};

// The gate as it is set up, and as it would be with everything on.
class GateStates {
 public:
  GateStates(const GatePolicy& policy, const Timeline& timeline)
      : policy_(policy), store_(timeline.store()), real_(policy, timeline), supposed_(all_on(policy), timeline) {}

  void observe(const Run& run, const RunSummary& summary) {
    real_.observe(run, summary);
    supposed_.observe(run, summary);
  }

  void fill_in(std::vector<TestMetrics>& tests, int64_t now) const {
    std::map<TestId, std::map<std::pair<int64_t, std::string>, GateChange>> changes;
    for (const auto& list : {store_.gate_changes(), real_.changes()}) {
      for (const GateChange& change : list) changes[change.test][{change.time, change.state}] = change;
    }
    for (TestMetrics& test : tests) {
      const Standing& real = real_.standing(test.number);
      const Standing& supposed = supposed_.standing(test.number);
      if (real.on_probation) test.state = GateState::probation;
      if (supposed.on_probation) test.would_be = GateState::probation;
      if (real.on_probation || supposed.on_probation) {
        test.clean_runs_needed = real_.clean_runs_needed(real.on_probation ? real : supposed);
      }
      if (const QuarantineEntry* entry = find_quarantine(policy_.quarantine, test.id, now)) test.quarantine = *entry;
      if (test.quarantine && !test.quarantine->has_expired(now)) test.state = test.would_be = GateState::quarantined;
      for (const auto& [when, change] : changes[test.id]) test.gate_changes.push_back(change);
    }
  }

 private:
  static GatePolicy all_on(GatePolicy policy) {
    policy.probation = policy.demote = true;
    return policy;
  }

  const GatePolicy& policy_;
  const Store& store_;
  Probation real_;
  Probation supposed_;
};

// Tests are taken to flake independently.
void sum_up_suite(Stats& stats) {
  const auto add = [](double& total, double chance) { total += (1 - total) * chance; };
  for (size_t index = 0; index < stats.tests.size(); ++index) {
    const BlockChance chance = block_chance_of(stats.tests[index]);
    add(stats.block_chance.no_retry, chance.no_retry);
    add(stats.block_chance.one_retry, chance.one_retry);
    add(stats.block_chance.flakecov, chance.flakecov);
    stats.retry_seconds += stats.tests[index].retry_seconds;
    if (chance.no_retry > 0) stats.contributors.push_back(index);
  }
  std::ranges::sort(stats.contributors, {},
                    [&](size_t index) { return std::pair(-stats.tests[index].flake_rate(), index); });
  stats.contributors.resize(std::min(stats.contributors.size(), contributors_listed));
}

}  // namespace

BlockChance block_chance_of(const TestMetrics& test) {
  const double rate = test.state == GateState::gating ? test.flake_rate() : 0;
  return {rate, rate * rate, test.exposure * rate * rate};
}

Stats compute_stats(const Timeline& timeline, const GatePolicy& gate, const AlertPolicy& alerts, int window_days,
                    int64_t now) {
  Stats stats{.now = now, .window_days = window_days};
  const int64_t window_start = now - window_days * seconds_per_day;
  MetricsCollector collector(timeline, window_start);
  GateStates states(gate, timeline);
  for (const StoredRun& stored : timeline.runs()) {
    // Stress provokes failures, so its rates are not those of the gate.
    if (stored.run.kind == RunKind::stress) continue;
    ++(stored.run.started >= window_start ? stats.runs : stats.older_runs);
    const RunSummary summary = timeline.read(stored);
    collector.observe(stored, summary);
    states.observe(stored.run, summary);
  }
  for (uint32_t number = 0; number < timeline.tests().size(); ++number) {
    if (auto test = collector.take(number)) stats.tests.push_back(std::move(*test));
  }
  states.fill_in(stats.tests, now);
  for (TestMetrics& test : stats.tests) {
    test.severity = severity_of(test, now);
    test.priority = priority_of(test);
  }
  std::ranges::sort(stats.tests, {}, [](const TestMetrics& test) {
    return std::tuple(test.priority.value_or(5), -test.severity, std::string_view(test.id.name), test.number);
  });
  sum_up_suite(stats);
  stats.alerts = find_alerts(stats, gate, alerts);
  return stats;
}

}  // namespace flakecov
