#include "runner/stress/stress.h"

#include <regex>

#include "cli/open_project.h"
#include "cli/options/common_options.h"
#include "cli/publishing.h"
#include "cli/subcommand.h"
#include "cli/terminal/stress_summary.h"
#include "runner/stress/conditions.h"
#include "runner/stress/statistics.h"
#include "support/error.h"

namespace flakecov {
namespace {

double parse_rate(std::string_view text) {
  const bool is_percent = text.ends_with('%');
  const double rate =
      parse_number(text.substr(0, text.size() - (is_percent ? 1 : 0))).value_or(-1) / (is_percent ? 100 : 1);
  if (rate < 0 || rate > 1) throw Error("expected a rate such as 1% or 0.01, not '" + std::string(text) + "'");
  return rate;
}

double parse_duration(const std::string& text) {
  const double unit = text.ends_with('h') ? 3600 : text.ends_with('m') ? 60 : 1;
  const size_t digits = text.size() - (unit > 1 || text.ends_with('s') ? 1 : 0);
  const double seconds = parse_number(text.substr(0, digits)).value_or(0) * unit;
  if (seconds <= 0) throw Error("expected a time such as 90s, 10m or 2h, not '" + text + "'");
  return seconds;
}

class StressCommand : public Subcommand {
  CommandHelp help() const override {
    return {
        "Repeat tests to find flakes, and name their causes",
        "It builds first if need be. It shuffles cases, runs copies of a test against each other, and never "
        "retries. For each test that fails, extra runs find the cause and a command that reproduces it.\n"
        "The exit status is 1 if a test fails more often than the threshold.",
        {{"flakecov stress --changed", "Try the new and edited tests before they are merged"},
         {"flakecov stress --filter '^Net\\.' --runs 1000 -j 8", "Hunt a known flake"},
         {"flakecov stress --vary timezone,locale,heap --budget 10m", "Vary the conditions, for ten minutes at most"},
         {"flakecov stress --verify", "After a fix, repeat what failed and compare the rates"}}};
  }

  void declare(Options& options) override {
    declare_selection(options);
    declare_repetition(options);
    add_build_options(options, settings);
    add_suite_options(options, settings);
    add_json_option(options, json_);
    options.add("junit", junit_, "FILE", "Write JUnit XML for a CI service").output().in_section("stress");
    options.add("markdown", markdown_, "FILE", "Write a summary for a pull request or a CI job")
        .output()
        .in_section("stress");
  }

  void declare_selection(Options& options) {
    const auto set_filter = [this](const std::string& pattern) {
      try {
        std::regex{pattern};  // NOLINT(bugprone-unused-raii)
      } catch (const std::regex_error& error) {
        throw Error("'" + pattern + "' is not a regular expression: " + error.what());
      }
      stress_.filter = pattern;
    };
    options.custom("filter", set_filter, "REGEX", "Stress the tests whose names hold a match").command_line_only();
    options.flag("changed", stress_.changed, "Stress the new and edited tests").command_line_only();
    options.flag("affected", stress_.affected, "As --changed, and add the tests that ran changed code")
        .command_line_only();
    options
        .flag("verify", stress_.recipe.verifies,
              "Repeat the tests that failed under stress, with their recorded count and conditions")
        .command_line_only();
  }

  void declare_repetition(Options& options) {
    Recipe& recipe = stress_.recipe;
    const auto set_detect = [this](const std::string& text) {
      detect_ = parse_rate(text);
      if (*detect_ == 0) throw Error("no number of runs detects a rate of 0");
    };
    options.add("runs", runs_, "N", "Run each test N times").at_least(1).command_line_only();
    options
        .custom("detect", set_detect, "RATE",
                "Run often enough to see this failure rate, at 95% confidence (default: 1%, or 299 runs)")
        .command_line_only();
    options
        .custom(
            "threshold", [this](const std::string& text) { stress_.threshold = parse_rate(text); }, "RATE",
            "Exit with 1 if a test fails more often (default: 1%)")
        .in_section("stress");
    options
        .custom(
            "budget", [this](const std::string& text) { stress_.budget_seconds = parse_duration(text); }, "TIME",
            "Stop after this time, such as 90s or 10m, not counting the build")
        .in_section("stress");
    options
        .custom(
            "timeout", [this](const std::string& text) { stress_.timeout_seconds = parse_duration(text); }, "TIME",
            "The limit for a test that has none (default: 60s, or 30 times its first run)")
        .in_section("stress");
    options.add("vary", recipe.vary, "WHAT", "Share the runs among further conditions")
        .one_of(variation_names())
        .in_section("stress");
    options.flag("shuffle", recipe.shuffle, "Shuffle a program's cases; --no-shuffle keeps their order")
        .in_section("stress");
    options.flag("isolate", recipe.isolate, "Give each test case a process of its own");
    options.flag("fork", stress_.fork, "Fork runs from a loaded program; --no-fork loads it for each")
        .in_section("stress");
  }

  bool defers_interrupts() const override { return true; }

  void complete_options() {
    constexpr double usual_rate = 0.01;
    Recipe& recipe = stress_.recipe;
    if (runs_ && detect_) throw Error("--runs and --detect both set the number of runs. Give one of them");
    if (recipe.verifies && (runs_ || detect_))
      throw Error("--verify repeats the recorded count. Leave out --runs and --detect");
    if (settings.jobs > most_stress_workers)
      throw Error("-j: stress takes at most " + std::to_string(most_stress_workers) + " workers");
    recipe.runs = runs_.value_or(runs_to_detect(detect_.value_or(usual_rate)));
    recipe.workers = settings.jobs > 0 ? settings.jobs : std::max(2, static_cast<int>(usable_cores().size()));
    stress_.changed = stress_.changed || stress_.affected;
  }

  int run(Terminal& terminal) override {
    complete_options();
    const auto stress = [&] {
      check_store_is_writable(settings);
      OpenProject open(settings);
      return stress_project(settings, stress_, open.workspace, open.store, open.progress);
    };
    return publish(
        stress, [&](const StressReport& report) { write_reports(report); },
        [&](const StressReport& report) { print_stress(terminal, report); });
  }

  void write_reports(const StressReport& report) const {
    if (!json_.empty()) write_output(json_, stress_json(report));
    if (!junit_.empty()) write_output(junit_, stress_junit(report));
    if (!markdown_.empty()) write_output(markdown_, stress_markdown(report));
  }

  StressOptions stress_;
  std::optional<int> runs_;
  std::optional<double> detect_;
  fs::path json_;
  fs::path junit_;
  fs::path markdown_;
};

}  // namespace

std::unique_ptr<Subcommand> make_stress_command() { return std::make_unique<StressCommand>(); }

}  // namespace flakecov
