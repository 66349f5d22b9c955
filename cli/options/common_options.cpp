#include "cli/options/common_options.h"

#include <algorithm>

#include "cli/options/history_options.h"
#include "cli/options/shard.h"
#include "support/error.h"

namespace flakecov {
namespace {

void add_retry_options(Options& options, Settings& settings) {
  options.add(
      "retries", settings.retries, "N",
      "Retry every failure up to N times; 0 forbids every rerun (default: only where the verdict asks for one)");
  const auto set_confirm = [&settings](const std::string& name) {
    settings.confirm = name == "always" ? Confirm::always : name == "never" ? Confirm::never : Confirm::unproven;
  };
  options
      .custom("confirm", set_confirm, "WHEN",
              "When a failure that would be flaky must first pass on a retry (default: unproven)")
      .one_of({"unproven", "always", "never"});
  const auto add_override = [&settings](const std::string& value) {
    const size_t sign = value.rfind('=');
    const auto count = sign == std::string::npos ? std::nullopt : parse_integer(value.substr(sign + 1));
    if (!count || *count < 0 || sign == 0) throw Error("expected PATTERN=N, such as 'Net.*=3', not '" + value + "'");
    settings.retry_overrides.emplace_back(value.substr(0, sign), *count);
  };
  options.custom("retry-test", add_override, "PATTERN=N", "Retry the tests that match a wildcard pattern up to N times")
      .repeatable()
      .keyed("retry.tests");

  const Words strategies(retry_strategy_names.begin(), retry_strategy_names.end());
  const auto add_strategy = [&settings, strategies](const std::string& name) {
    settings.retry_strategies.push_back(
        static_cast<RetryStrategy>(std::ranges::find(strategies, name) - strategies.begin()));
  };
  options.custom("retry-strategy", add_strategy, "HOW", "How each retry in turn is made; the last one repeats")
      .repeatable()
      .one_of(strategies)
      .keyed("retry.strategy");
  options.add("retry-delay", settings.retry_delay_seconds, "SECONDS", "Wait before each retry").keyed("retry.delay");
  options.flag("retry-alone", settings.retry_alone, "Retry a case without the cases that ran before it")
      .keyed("retry.alone");
  options.add("reset-command", settings.reset_command, "COMMAND", "A shell command to run before a clean retry")
      .in_section("retry");
  options
      .add("reset-timeout", settings.reset_timeout_seconds, "SECONDS",
           "Stop that command after this time (default: 600)")
      .at_least(1)
      .in_section("retry");
}

void add_infrastructure_options(Options& options, Settings& settings) {
  options
      .add("infrastructure-pattern", settings.infrastructure_patterns, "REGEX",
           "A line of output that shows a failed environment")
      .keyed("infrastructure.patterns");
  const auto add_code = [&settings](const std::string& code) {
    settings.infrastructure_exit_codes.insert(*parse_integer(code));
  };
  options.custom("infrastructure-exit-code", add_code, "N", "An exit code that shows a failed environment")
      .of_type(ValueType::integer)
      .at_least(1)
      .at_most(255)
      .repeatable()
      .keyed("infrastructure.exit-codes");
  options
      .add("health-command", settings.health_command, "COMMAND",
           "A shell command that is run after a failure; if it fails too, the environment is to blame")
      .in_section("infrastructure");
  options
      .add("health-timeout", settings.health_timeout_seconds, "SECONDS",
           "That command has failed if it takes longer (default: 60)")
      .at_least(1)
      .in_section("infrastructure");
  options
      .add("mass-failure-count", settings.mass_failure_count, "N",
           "Blame the environment if N tests that ran no change fail (default: 10; 0: never)")
      .in_section("infrastructure");
  options
      .add("mass-failure-share", settings.mass_failure_share, "SHARE",
           "The least share of such tests that a mass failure takes (default: 0.5)")
      .at_most(1)
      .in_section("infrastructure");
}

}  // namespace

void add_location_options(Options& options, Settings& settings) {
  options.add("build-dir", settings.build_dir, "DIR", "Where flakecov builds (default: .flakecov/build)");
  options.add("store", settings.store, "FILE", "The history of runs (default: .flakecov/history.db)");
}

void add_build_options(Options& options, Settings& settings) {
  options.add("base", settings.base, "REV", "Compare with this commit (default: the nearest ancestor with results)");
  options.flag("trust-base", settings.trust_base,
               "Take it that every test passes at --base, so that no stored results are needed");
  const auto set_granularity = [&settings](const std::string& name) {
    settings.granularity =
        static_cast<Granularity>(std::ranges::find(granularity_names, name) - granularity_names.begin());
  };
  options.custom("granularity", set_granularity, "LEVEL", "How finely changed code is probed (default: hybrid)")
      .one_of({granularity_names.begin(), granularity_names.end()});
  options.add("jobs", settings.jobs, "N", "Compile and test N things at a time").with_letter('j').at_least(1);
  options.add("source-dir", settings.source_dir, "DIR", "The project's top folder (default: the nearest one)");
  options.add("build", settings.build_command, "COMMAND", "Build with this shell command, not with CMake or Meson");
  options.add("preset", settings.preset, "NAME", "Configure with this CMake preset");
  options.add("configure-arg", settings.configure_args, "ARG", "Pass an argument to cmake or meson setup")
      .keyed("configure-args");
  const auto define = [&settings](const std::string& value) { settings.configure_args.push_back("-D" + value); };
  options.custom("define", define, "NAME=VALUE", "Set an option of the project, as -D does for cmake and meson")
      .with_letter('D')
      .repeatable();
  options.add("build-arg", settings.build_args, "ARG", "Pass an argument to cmake --build, or to ninja for Meson")
      .keyed("build-args");
}

void add_suite_options(Options& options, Settings& settings) {
  options.add("test", settings.test_command, "COMMAND", "Test with this command, not with CTest or Meson").trailing();
  options.add("test-arg", settings.test_args, "ARG", "Pass an argument, such as a filter, to ctest or meson test")
      .keyed("test-args");
  const auto set_shard = [&settings](const std::string& value) {
    std::tie(settings.shard, settings.shard_count) = parse_shard(value);
  };
  options.custom("shard", set_shard, "I/N",
                 "Run part I of N of the tests. 'auto' takes both from GitLab or a Slurm array; 'auto/N' also takes I "
                 "from a Kubernetes indexed job");
}

void add_verdict_options(Options& options, Settings& settings) {
  Words verdicts;
  for (auto verdict = Verdict::flaky_on_retry; verdict <= Verdict::flaky; verdict = Verdict(int(verdict) + 1)) {
    verdicts.emplace_back(name_of(verdict));
  }
  const auto allow = [&settings](const std::string& name) { settings.allowed.insert(*verdict_named(name)); };
  options.custom("allow", allow, "VERDICT", "Do not let this verdict block").repeatable().one_of(verdicts);
  options.add("target", settings.target, "BRANCH",
              "The branch that the change is to be merged into, for --allow still-failing (default: from CI or git)");
  options.flag("report-only", settings.report_only, "Judge and report, but exit as the test runner did");
  options.flag("refine-passes", settings.refine_passes,
               "Look behind the entry probes of passing tests too, so that if_failed in the JSON report is exact");
  options.flag("isolate", settings.isolate, "Give each test case a process of its own");
  add_retry_options(options, settings);
  add_infrastructure_options(options, settings);
  add_gate_options(options, settings.gate);
}

Option& add_json_option(Options& options, fs::path& target) {
  return options.add("json", target, "FILE", "Write the result as JSON; - is standard output")
      .output()
      .command_line_only();
}

}  // namespace flakecov
