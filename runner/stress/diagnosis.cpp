#include "runner/stress/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "runner/judge/scan.h"
#include "runner/stress/statistics.h"

namespace flakecov {
namespace {

constexpr int fewest_extra_runs = 16;
constexpr int brief_extra_runs = 48;
constexpr int enough_failures = 10;

struct Experiment {
  Condition condition;
  Launch launch;  // with no seed, each run gets its own
  RunTally tally;
  std::vector<double> passing_seconds;
  std::vector<double> failing_seconds;  // crashes are left out, since a core dump takes time
  unsigned failing_seed = 0;
  int timeouts = 0;
  bool has_threads = false;

  std::string share() const { return fmt::format("{} of {}", tally.failures, tally.runs); }
  bool always_fails() const { return tally.runs > 0 && tally.failures == tally.runs; }
};

struct Comparison {
  Experiment with;
  Experiment without;
  bool took_turns = false;

  bool differs() const {
    // This is asked after each turn, and each asking is a chance of error.
    constexpr double convincing = 0.00002;
    return std::min(chance_of_excess(with.tally, without.tally), chance_of_excess(without.tally, with.tally)) <
               convincing ||
           (!took_turns && fails_more(with.tally, without.tally));
  }
  bool is_decisive() const { return with.tally.failures == 0 || (with.always_fails() && without.tally.rate() < 0.75); }
};

class Investigation {
 public:
  Investigation(Repeater& repeater, const Subject& subject, const std::vector<Condition>& conditions,
                const Measured& measured, Moment end)
      : repeater_(repeater),
        subject_(subject),
        conditions_(conditions),
        measured_(measured),
        end_(end),
        by_itself_(launch_alone(subject, measured.target)) {
    for (size_t at = 0; at < conditions.size(); ++at) {
      if (measured.tallies[at].rate() > measured.tallies[worst_].rate()) worst_ = at;
    }
    // Enough for their passing to mean something.
    constexpr double failures_expected = 16;
    most_runs_ = static_cast<int>(std::clamp(failures_expected / measured.tallies[worst_].rate(), 24.0, 5000.0));
  }

  FoundCause conclude() {
    alone_ = run({}, by_itself_, most_runs_);
    const bool found =
        blame_variation() || (alone_.always_fails() ? blame_missing_case() || blame_always() : blame_earlier_case()) ||
        blame_heap() || blame_threads() || blame_load() || blame_race() || blame_copies() || blame_slowness();
    if (!found) blame_chance();
    return std::move(diagnosis_);
  }

 private:
  bool is_over() const { return repeater_.must_stop() || StressClock::now() >= end_; }

  Experiment run(const Condition& condition, const Launch& launch, int most) {
    Experiment experiment{condition, launch};
    extend(experiment, most, enough_failures);
    return experiment;
  }

  // A slow test gets fewer runs, but no less time than its counted ones took.
  Moment end_of_experiment(const Condition& condition) const {
    return seconds_from_now(std::max(condition.spinners > 0 ? 3.0 : 10.0, measured_.seconds));
  }

  void extend(Experiment& experiment, int most_runs, int most_failures = INT_MAX) {
    constexpr int enough_timeouts = 4;
    const Moment long_enough = end_of_experiment(experiment.condition);
    const Launch& launch = experiment.launch;
    RunTally& tally = experiment.tally;
    const auto choose = [&] { return Launch{launch.cases, launch.seed != 0 ? launch.seed : dice_.seed_for(subject_)}; };
    const auto take = [&](const Launch& launched, const Execution& execution) {
      const Sightings sightings(subject_, execution);
      const Outcome outcome = sightings.outcome_of(measured_.target);
      if (took_part(outcome)) tally.add(outcome);
      if (is_failure(outcome)) experiment.failing_seed = launched.seed;
      if (outcome == Outcome::timed_out) ++experiment.timeouts;
      if (outcome == Outcome::passed) experiment.passing_seconds.push_back(sightings.seconds_of(measured_.target));
      if (outcome == Outcome::failed) experiment.failing_seconds.push_back(sightings.seconds_of(measured_.target));
      ++diagnosis_.runs;
      return experiment.timeouts < enough_timeouts &&
             (tally.runs < fewest_extra_runs || (tally.failures < most_failures && StressClock::now() < long_enough));
    };
    // Under a budget, one experiment must leave time for the others.
    if (!is_over())
      repeater_.repeat(subject_, experiment.condition,
                       {most_runs, end_of_share(end_, 2), choose, take, [&] { experiment.has_threads = true; }});
  }

  bool name(std::string cause, std::string evidence, const Experiment& failing) {
    diagnosis_.cause = std::move(cause);
    diagnosis_.evidence = std::move(evidence);
    // A race that was lost every time may still be won.
    const double highest = diagnosis_.cause == "timing" || diagnosis_.cause == "concurrency" ? 0.5 : 1;
    diagnosis_.trigger = {failing.condition, failing.launch, std::min(failing.tally.rate(), highest)};
    return true;
  }

  // The rate of a test that fails alone drifts with the machine's load, so there the two sides take turns.
  Comparison compare(const Condition& condition, int most_runs) {
    if (alone_.tally.failures == 0) return {run(condition, by_itself_, most_runs), alone_};
    const int most_turns = condition.limits_cores || condition.spinners > 0 ? 12 : 4;
    const Moment long_enough = end_of_experiment(condition);
    Comparison sides{{condition, by_itself_}, {{}, by_itself_}, true};
    for (int turn = 1; turn <= most_turns && StressClock::now() < long_enough; ++turn) {
      extend(sides.with, fewest_extra_runs);
      extend(sides.without, fewest_extra_runs);
      const bool is_too_rare =
          turn * fewest_extra_runs >= most_runs && sides.with.tally.failures + sides.without.tally.failures < turn;
      if (sides.differs() || is_too_rare) break;
    }
    return sides;
  }

  // A condition that cures the test says as much as one that breaks it.
  bool name_if_different(const std::string& cause, const Comparison& sides) {
    const auto& [with, without, took_turns] = sides;
    // Any variable shifts a race a little. One that is the cause settles the outcome.
    const bool is_side_effect = !with.condition.environment.empty() && took_turns && !sides.is_decisive();
    if (!sides.differs() || is_side_effect) return false;
    return name(cause,
                fmt::format("it failed {} extra runs with {}, and {} without", with.share(), with.condition.name,
                            without.share()),
                with.tally.rate() > without.tally.rate() ? with : without);
  }

  bool blame_variation() {
    std::vector<size_t> suspects;
    const auto contrast = [&](size_t at) { return std::abs(measured_.tallies[at].rate() - alone_.tally.rate()); };
    for (size_t at = 0; at < conditions_.size(); ++at) {
      const bool is_suspect = !conditions_[at].cause.empty() && conditions_[at].spinners == 0;
      if (is_suspect && measured_.tallies[at].runs > 0 && contrast(at) > 0) suspects.push_back(at);
    }
    std::ranges::sort(suspects, std::greater(), contrast);
    std::set<std::pair<std::string, Words>> tried;
    for (const size_t at : suspects) {
      Condition condition = conditions_[at];
      if (!tried.emplace(condition.cause, condition.wrapper).second) continue;
      condition.workers = 1;
      const bool stands_out = fails_more(measured_.tallies[at], measured_.tallies[0]);
      const Comparison sides = compare(condition, stands_out ? most_runs_ : brief_extra_runs);
      // A race shifts with the number of cores. A need for two is all or nothing.
      const bool is_race = condition.limits_cores && (!sides.with.always_fails() || alone_.tally.failures > 0);
      if (name_if_different(is_race ? "timing" : condition.cause, sides)) return true;
    }
    return false;
  }

  Launch after(Words earlier, unsigned seed) const {
    earlier.push_back(measured_.target.id.name);
    return {std::move(earlier), seed};
  }

  // Finds the shortest start of the earlier cases that still has the effect. Its last case is needed, and mostly
  // enough.
  Words bisect(const Sample& sample, const std::function<bool(const Words&)>& has_effect) {
    const auto start = [&](size_t size) { return Words(sample.earlier.begin(), sample.earlier.begin() + size); };
    size_t harmless = 0;
    size_t effective = sample.earlier.size();
    while (effective - harmless > 1) {
      const size_t middle = (harmless + effective) / 2;
      (has_effect(start(middle)) ? effective : harmless) = middle;
    }
    const Words last{sample.earlier[effective - 1]};
    return effective == 1 || has_effect(last) ? last : start(effective);
  }

  bool blame_earlier_case() {
    constexpr int most_replays = 3;
    int replays = 0;
    for (const Sample& sample : measured_.failures) {
      if (subject_.framework.empty() || sample.earlier.empty() || ++replays > most_replays) continue;
      const RunTally replay = run({}, after(sample.earlier, sample.seed), fewest_extra_runs).tally;
      if (!fails_more(replay, alone_.tally)) continue;
      const Words needed = bisect(sample, [&](const Words& earlier) {
        const int runs = replay.failures == replay.runs ? 3 : fewest_extra_runs;
        return run({}, after(earlier, sample.seed), runs).tally.rate() > (replay.rate() + alone_.tally.rate()) / 2;
      });
      // The seed may also feed the test's own random numbers.
      const Experiment with = run({}, after(needed, sample.seed), fewest_extra_runs);
      const Experiment without = run({}, after({}, sample.seed), fewest_extra_runs);
      if (!fails_more(with.tally, without.tally)) continue;
      diagnosis_.polluter = needed.back();
      return name("order",
                  fmt::format("it failed {} extra runs after {}{}, and {} alone", with.share(), needed.back(),
                              needed.size() > 1 ? " and the cases before that" : "", without.share()),
                  with);
    }
    return false;
  }

  bool blame_missing_case() {
    const std::optional<Sample>& sample = measured_.pass;
    if (subject_.framework.empty() || !sample || sample->earlier.empty()) return false;
    if (!fails_more(alone_.tally, run({}, after(sample->earlier, sample->seed), fewest_extra_runs).tally)) return false;
    const Words needed = bisect(
        *sample, [&](const Words& earlier) { return run({}, after(earlier, sample->seed), 3).tally.rate() < 0.5; });
    return name("order",
                fmt::format("it failed {} extra runs alone, and passes after {}", alone_.share(), needed.back()),
                alone_);
  }

  bool blame_always() {
    return measured_.total.failures == measured_.total.runs &&
           name("always", fmt::format("it never passed, and failed {} extra runs alone", alone_.share()), alone_);
  }

  // Copies of a test also load the machine, so load is tried first, without them.
  bool blame_load() {
    const bool was_seen = conditions_[worst_].spinners > 0;
    return name_if_different("timing", compare(contention(), was_seen ? most_runs_ : brief_extra_runs));
  }

  bool blame_copies() {
    int workers = 1;
    for (const Sample& sample : measured_.failures) workers = std::max(workers, conditions_[sample.condition].workers);
    if (workers == 1) return false;
    workers = std::max(workers, 4);
    const Comparison sides =
        compare({.name = fmt::format("{} copies at a time", workers), .workers = workers}, most_runs_);
    const bool is_load = sides.with.tally.rate() < sides.without.tally.rate() || is_slow();
    return name_if_different(is_load ? "timing" : "concurrency", sides);
  }

  bool blame_heap() {
    return alone_.tally.failures > 0 && name_if_different("heap", compare(filled_heap(), brief_extra_runs));
  }

  // A close race goes either way under any load, and so no comparison shows it.
  bool blame_threads() {
    return alone_.tally.failures > 0 && alone_.has_threads &&
           name("timing", fmt::format("it starts threads, and failed {} extra runs alone", alone_.share()), alone_);
  }

  bool blame_race() {
    return alone_.tally.failures > 0 && name_if_different("timing", compare(one_core(), brief_extra_runs));
  }

  bool is_slow() const {
    constexpr double margin_seconds = 0.005;
    return alone_.failing_seconds.size() >= 3 && !alone_.passing_seconds.empty() &&
           median_of(alone_.failing_seconds) > 2 * median_of(alone_.passing_seconds) + margin_seconds;
  }

  bool blame_slowness() {
    if (alone_.timeouts * 2 > alone_.tally.failures) {
      return name("timing",
                  fmt::format("it timed out in {} of {} extra runs alone", alone_.timeouts, alone_.tally.runs), alone_);
    }
    return is_slow() &&
           name("timing",
                fmt::format("it failed {} extra runs alone, and those took {:.1f} ms where a pass takes {:.1f} ms",
                            alone_.share(), 1000 * median_of(alone_.failing_seconds),
                            1000 * median_of(alone_.passing_seconds)),
                alone_);
  }

  void blame_chance() {
    if (alone_.tally.failures > 0 && !alone_.always_fails() && !is_over()) {
      const Experiment seeded = run({}, {by_itself_.cases, alone_.failing_seed}, fewest_extra_runs);
      const bool is_seeded =
          alone_.failing_seed != 0 && seeded.always_fails() && fails_more(seeded.tally, alone_.tally);
      name("random",
           fmt::format("it failed {} extra runs alone, and nothing that was tried changed that", alone_.share()),
           is_seeded ? seeded : alone_);
      return;
    }
    const Sample& sample = *std::ranges::find(measured_.failures, worst_, &Sample::condition);
    diagnosis_.evidence = is_over()               ? "the time ran out"
                          : alone_.always_fails() ? "it now fails every time; a run may have left something behind"
                                                  : "no single condition made it fail again";
    const Launch launch = sample.earlier.empty() ? by_itself_ : after(sample.earlier, sample.seed);
    diagnosis_.trigger = {conditions_[worst_], launch, measured_.tallies[worst_].rate()};
  }

  Repeater& repeater_;
  const Subject& subject_;
  const std::vector<Condition>& conditions_;
  const Measured& measured_;
  Moment end_;
  Launch by_itself_;
  Dice dice_;
  size_t worst_ = 0;  // the condition with the highest rate
  int most_runs_ = 0;
  Experiment alone_;
  FoundCause diagnosis_;
};

}  // namespace

Launch launch_alone(const Subject& subject, const Target& target) {
  if (!target.program.empty()) return {{target.id.name}};
  Launch launch;
  if (subject.companions.empty()) return launch;
  for (const Target& test : subject.targets) launch.cases.push_back(test.id.name);
  return launch;
}

FoundCause diagnose(Repeater& repeater, const Subject& subject, const std::vector<Condition>& conditions,
                    const Measured& measured, Moment end) {
  return Investigation(repeater, subject, conditions, measured, end).conclude();
}

}  // namespace flakecov
