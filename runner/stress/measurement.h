// The counted runs.
#pragma once

#include <random>

#include "runner/stress/repeater.h"

namespace flakecov {

// One execution of a target, kept so that it can be replayed.
struct Sample {
  size_t condition = 0;
  unsigned seed = 0;
  Words earlier;  // the cases that ran before it
};

struct Measured {
  Target target;
  std::vector<RunTally> tallies;  // one for each condition
  RunTally total;
  double seconds = 0;
  Attempt first_failure;
  std::vector<Sample> failures;  // a few
  std::optional<Sample> pass;
};

class Dice {
 public:
  // 0 unless the subject is shuffled.
  unsigned seed_for(const Subject& subject);
  bool chance(double probability) { return std::uniform_real_distribution<>()(engine_) < probability; }

 private:
  std::mt19937 engine_{std::random_device()()};
};

// Shares each target's runs evenly among the conditions, and the time until `end` too.
class Measurement {
 public:
  Measurement(Repeater& repeater, const Subject& subject, const std::vector<Condition>& conditions, Progress& progress);

  // One for each target, and then one for the runner's test if it failed in a way that no case explains.
  std::vector<Measured> run(Moment end);
  int64_t executions() const { return executions_; }

 private:
  void fill(size_t condition, int quota, Moment end);
  void run_together(const std::vector<size_t>& targets, size_t condition, int quota, Moment end);
  Launch choose(const std::vector<size_t>& targets);
  void count(Measured& measured, const Sightings& sightings, size_t condition, unsigned seed);

  Repeater& repeater_;
  const Subject& subject_;
  const std::vector<Condition>& conditions_;
  Progress& progress_;
  Dice dice_;
  std::vector<Measured> measured_;
  Measured whole_;
  int64_t launches_ = 0;
  int64_t executions_ = 0;
  bool has_failure_ = false;
  Moment next_status_;
};

// An equal share of the time that is left.
Moment end_of_share(Moment end, double shares);

}  // namespace flakecov
