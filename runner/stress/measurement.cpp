#include "runner/stress/measurement.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "runner/judge/scan.h"

namespace flakecov {

unsigned Dice::seed_for(const Subject& subject) {
  const bool shuffles = subject.recipe.shuffle && !subject.recipe.isolate;
  return shuffles ? std::uniform_int_distribution<unsigned>(2, 99'999)(engine_) : 0;
}

Moment end_of_share(Moment end, double shares) {
  return end == Moment::max() ? end : seconds_from_now(-seconds_since(end) / shares);
}

Measurement::Measurement(Repeater& repeater, const Subject& subject, const std::vector<Condition>& conditions,
                         Progress& progress)
    : repeater_(repeater), subject_(subject), conditions_(conditions), progress_(progress) {
  const std::vector<RunTally> none(conditions.size());
  for (const Target& target : subject.targets) measured_.push_back({target, none});
  whole_ = {{.id = {"", subject.test.name}, .before = subject.whole_before}, none};
}

std::vector<Measured> Measurement::run(Moment end) {
  const int count = static_cast<int>(conditions_.size());
  for (int at = 0; at < count; ++at) {
    const int quota = subject_.recipe.runs / count + (at < subject_.recipe.runs % count ? 1 : 0);
    fill(at, quota, end_of_share(end, count - at));
  }
  if (whole_.total.failures > 0 || (subject_.has_cases() && whole_.target.before)) measured_.push_back(whole_);
  return std::move(measured_);
}

// A crash keeps later cases from running, so those run again. One that never gets its turn runs by itself.
void Measurement::fill(size_t condition, int quota, Moment end) {
  // Part of a budget is kept for finding the cause.
  const Moment early_end = end_of_share(end, 2);
  const auto runs_of = [&](size_t target) { return measured_[target].tallies[condition].runs; };
  std::vector<size_t> all(measured_.size());
  std::iota(all.begin(), all.end(), 0);
  for (std::vector<std::vector<size_t>> groups{all}; !groups.empty() && !repeater_.must_stop();) {
    std::vector<size_t> group = std::move(groups.back());
    groups.pop_back();
    std::erase_if(group, [&](size_t target) { return runs_of(target) >= quota; });
    const size_t size = group.size();
    if (size == 0) continue;
    const auto runs_of_group = [&] {
      return std::transform_reduce(group.begin(), group.end(), int64_t{0}, std::plus(), runs_of);
    };
    const int64_t before = runs_of_group();
    run_together(group, condition, quota, early_end);
    if (StressClock::now() >= (has_failure_ ? early_end : end)) return;
    if (runs_of_group() > before) {
      groups.push_back(group);
    } else if (size > 1) {
      for (const size_t target : group) groups.push_back({target});
    }
  }
}

void Measurement::run_together(const std::vector<size_t>& targets, size_t condition, int quota, Moment end) {
  constexpr int most_in_vain = 20;
  int fewest = quota;
  for (const size_t target : targets) fewest = std::min(fewest, measured_[target].tallies[condition].runs);
  int in_vain = 0;
  const auto take = [&](const Launch& launch, const Execution& execution) {
    ++executions_;
    ++in_vain;
    const Sightings sightings(subject_, execution);
    for (const size_t target : targets) {
      Measured& measured = measured_[target];
      if (measured.tallies[condition].runs == quota || !took_part(sightings.outcome_of(measured.target))) continue;
      count(measured, sightings, condition, launch.seed);
      in_vain = 0;
    }
    const bool has_companions = launch.cases.size() > targets.size();
    if (subject_.has_cases() && !has_companions && took_part(execution.outcome) &&
        whole_.tallies[condition].runs < quota) {
      count(whole_, sightings, condition, launch.seed);
    }
    if (StressClock::now() >= next_status_) {
      next_status_ = seconds_from_now(0.1);
      progress_.status(fmt::format("{}: run {} of {} ({})", subject_.test.name, measured_[targets.front()].total.runs,
                                   subject_.recipe.runs, conditions_[condition].name));
    }
    return in_vain < most_in_vain;
  };
  // Past `end`, the rest of the time is given out in short pieces, since a failure may yet turn up.
  repeater_.repeat(subject_, conditions_[condition],
                   {quota - fewest, std::max(end, seconds_from_now(0.1)), [&] { return choose(targets); }, take});
}

// A case that was not asked for may still pollute one that was. So every other run takes some along: the quick ones
// always, and the slow ones now and then.
Launch Measurement::choose(const std::vector<size_t>& targets) {
  constexpr double least_spare_seconds = 0.01;
  Launch launch{.seed = dice_.seed_for(subject_)};
  const bool is_all = targets.size() == measured_.size() && subject_.companions.empty() && !subject_.recipe.isolate;
  if (subject_.framework.empty() || is_all) return launch;
  double spare_seconds = least_spare_seconds;
  for (const size_t target : targets) {
    launch.cases.push_back(measured_[target].target.id.name);
    spare_seconds += measured_[target].target.seconds;
  }
  if (subject_.recipe.isolate || ++launches_ % 2 == 1) return launch;
  const double share = spare_seconds / static_cast<double>(std::max<size_t>(subject_.companions.size(), 1));
  for (const Target& companion : subject_.companions) {
    if (companion.seconds <= share || dice_.chance(share / companion.seconds))
      launch.cases.push_back(companion.id.name);
  }
  return launch;
}

void Measurement::count(Measured& measured, const Sightings& sightings, size_t condition, unsigned seed) {
  constexpr int samples_per_condition = 3;
  const Outcome outcome = sightings.outcome_of(measured.target);
  measured.tallies[condition].add(outcome);
  measured.total.add(outcome);
  measured.seconds += sightings.seconds_of(measured.target);
  const auto sample = [&] { return Sample{condition, seed, sightings.cases_before(measured.target)}; };
  if (!is_failure(outcome)) {
    // A pass only matters beside a failure, and each case of a large program would keep a long list.
    if (!measured.pass && (measured.total.failures > 0 || measured_.size() < 100)) measured.pass = sample();
    return;
  }
  has_failure_ = true;
  if (measured.total.failures == 1) measured.first_failure = sightings.attempt_of(measured.target);
  if (measured.tallies[condition].failures <= samples_per_condition) measured.failures.push_back(sample());
}

}  // namespace flakecov
