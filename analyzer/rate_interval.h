#pragma once

#include <algorithm>
#include <cmath>

namespace flakecov {

struct RateInterval {
  double low = 0;
  double high = 1;
};

// Wilson's 95% interval for a rate. Unlike the usual one, it also holds near zero.
inline RateInterval rate_interval(double events, double trials) {
  if (trials == 0) return {};
  constexpr double z = 1.959964;
  const double centre = events + z * z / 2;
  const double spread = z * std::sqrt(events * (trials - events) / trials + z * z / 4);
  return {events == 0 ? 0 : (centre - spread) / (trials + z * z), std::min(1.0, (centre + spread) / (trials + z * z))};
}

}  // namespace flakecov
