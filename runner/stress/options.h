#pragma once

#include <chrono>

#include "support/json.h"
#include "support/text.h"

namespace flakecov {

inline constexpr int most_stress_workers = 1024;

// How a test is repeated. It is stored with the result, for --verify.
struct Recipe {
  int runs = 0;
  int workers = 0;
  Words vary;
  bool shuffle = true;
  bool isolate = false;
  bool verifies = false;

  auto operator<=>(const Recipe&) const = default;
};
FLAKECOV_RECORD(Recipe, runs, workers, vary, shuffle, isolate, verifies)

struct StressOptions {
  Recipe recipe;
  std::optional<std::string> filter;  // a regular expression, searched for in names
  bool changed = false;
  bool affected = false;
  bool fork = true;
  double threshold = 0.01;
  double budget_seconds = 0;   // 0: none
  double timeout_seconds = 0;  // for tests with none of their own
};

using StressClock = std::chrono::steady_clock;
using Moment = StressClock::time_point;

inline double seconds_since(Moment start) { return std::chrono::duration<double>(StressClock::now() - start).count(); }

inline Moment seconds_from_now(double seconds) {
  constexpr double longest = 1e9;
  const std::chrono::duration<double> time(std::min(seconds, longest));
  return StressClock::now() + std::chrono::duration_cast<StressClock::duration>(time);
}

}  // namespace flakecov
