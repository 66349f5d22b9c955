#include "cli/options/history_options.h"

namespace flakecov {

void add_gate_options(Options& options, GatePolicy& gate) {
  options.flag("probation", gate.probation, "A new test cannot block until it has run cleanly for long enough")
      .in_section("gate");
  options.flag("demote", gate.demote, "A test that needs a retry too often goes on probation").in_section("gate");
  options.add("good-rate", gate.good_rate, "RATE", "Probation promotes a test that fails this rarely (default: 0.01)")
      .at_most(1)
      .in_section("gate");
  options.add("bad-rate", gate.bad_rate, "RATE", "Probation holds a test that fails this often (default: 0.1)")
      .at_most(1)
      .in_section("gate");
  options.add("error-rate", gate.error_rate, "RATE", "The chance that probation errs either way (default: 0.05)")
      .at_most(1)
      .in_section("gate");
  options.add("min-commits", gate.min_commits, "N", "Probation takes at least N commits (default: 3)")
      .in_section("gate");
  options.add("min-days", gate.min_days, "N", "Probation takes at least N days (default: 3)").in_section("gate");
}

void add_alert_options(Options& options, AlertPolicy& alerts) {
  const auto threshold = [&](const std::string& name, double& target, const std::string& help) {
    options.add(name, target, "PERCENT", help).at_most(100).in_section("alerts");
  };
  threshold("min-reliability", alerts.min_reliability, "Alert on a test whose reliability is lower");
  threshold("min-stability", alerts.min_stability, "Alert on a test whose stability is lower");
  threshold("max-flake-rate", alerts.max_flake_rate, "Alert on a test that flakes more often");
  threshold("max-severity", alerts.max_severity, "Alert on a test whose severity is higher");
  threshold("max-block-chance", alerts.max_block_chance, "Alert if flakes block a greater share of good changes");
  options.add("min-runs", alerts.min_runs, "N", "Raise no alert on fewer runs (default: 5)").in_section("alerts");
}

void add_window_option(Options& options, int& days) {
  options.add("window", days, "DAYS", "Count the runs of the last 7 (the default), 30 or 90 days")
      .one_of({"7", "30", "90"})
      .in_section("stats");
}

}  // namespace flakecov
