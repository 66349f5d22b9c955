#include "runner/stress/statistics.h"

#include <algorithm>
#include <cmath>

namespace flakecov {
namespace {

double log_choices(int count, int chosen) {
  return std::lgamma(count + 1.0) - std::lgamma(chosen + 1.0) - std::lgamma(count - chosen + 1.0);
}

}  // namespace

int runs_to_detect(double rate, double confidence) {
  return static_cast<int>(std::clamp(std::ceil(std::log1p(-confidence) / std::log1p(-rate)), 1.0, 1e9));
}

double chance_of_excess(RunTally one, RunTally other) {
  const int failures = one.failures + other.failures;
  const double all = log_choices(one.runs + other.runs, failures);
  double chance = 0;
  for (int own = one.failures; own <= std::min(one.runs, failures); ++own) {
    chance += std::exp(log_choices(one.runs, own) + log_choices(other.runs, failures - own) - all);
  }
  return chance;
}

bool fails_more(RunTally one, RunTally other) {
  return chance_of_excess(one, other) < (other.failures == 0 ? 0.005 : 0.0005);
}

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace flakecov
