#include "analyzer/history/alerts.h"

#include <fmt/core.h>

namespace flakecov {

std::vector<Alert> find_alerts(const Stats& stats, const GatePolicy& gate, const AlertPolicy& policy) {
  std::vector<Alert> alerts;
  const double block_chance = 100 * stats.block_chance.flakecov;
  if (stats.runs >= policy.min_runs && block_chance > policy.max_block_chance) {
    alerts.push_back({"block-chance", "",
                      fmt::format("flakes block {:.1f}% of good changes, above the limit of {}%", block_chance,
                                  policy.max_block_chance)});
  }
  for (const TestMetrics& test : stats.tests) {
    if (test.runs < policy.min_runs) continue;
    const auto raise = [&](const std::string& kind, double value, double limit) {
      alerts.push_back(
          {kind, test.id.name,
           fmt::format("{} {:.1f} is {} the limit of {}", kind, value, value < limit ? "below" : "above", limit)});
    };
    const double flake_rate = 100.0 * test.flakes() / test.runs;
    if (test.reliability() < policy.min_reliability) raise("reliability", test.reliability(), policy.min_reliability);
    if (test.stability() < policy.min_stability) raise("stability", test.stability(), policy.min_stability);
    if (flake_rate > policy.max_flake_rate) raise("flake-rate", flake_rate, policy.max_flake_rate);
    if (test.severity > policy.max_severity) raise("severity", test.severity, policy.max_severity);
  }
  for (const QuarantineEntry& entry : gate.quarantine) {
    if (!entry.has_expired(stats.now)) continue;
    alerts.push_back({"quarantine-expired", entry.test.name, "its quarantine has expired: " + entry.describe()});
  }
  return alerts;
}

}  // namespace flakecov
