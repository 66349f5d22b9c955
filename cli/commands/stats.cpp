#include <ctime>

#include "analyzer/history/gate.h"
#include "analyzer/history/stats_report.h"
#include "analyzer/reports/json_text.h"
#include "cli/options/common_options.h"
#include "cli/options/history_options.h"
#include "cli/places.h"
#include "cli/subcommand.h"
#include "cli/terminal/stats_table.h"
#include "support/error.h"
#include "support/process.h"

namespace flakecov {
namespace {

class StatsCommand : public Subcommand {
  CommandHelp help() const override {
    return {"Show which tests flake, how badly, and what that costs",
            "Reliability is the share of runs whose attempts all agree, and stability the share that end in a pass. "
            "Priority 1 is a severe flake, 2 a severe failure that is probably a real bug, and 3 and 4 are their mild "
            "forms.",
            {{"flakecov stats --window 30", "The last 30 days"},
             {"flakecov stats --min-reliability 95 --fail-on-alert", "Fail a nightly job if a test leans on retries"}}};
  }

  void declare(Options& options) override {
    add_window_option(options, window_days_);
    options.flag("all", all_, "List every test, not only the first 20").command_line_only();
    add_json_option(options, json_);
    options.add("csv", csv_, "FILE", "Write a row for each test; - is standard output").output().command_line_only();
    add_alert_options(options, alerts_);
    options.flag("fail-on-alert", fail_on_alert_, "Exit with 1 if there is an alert").keyed("alerts.fail");
    options
        .add("alert-command", alert_command_, "COMMAND",
             "Run this shell command if there is an alert. $FLAKECOV_ALERTS names a JSON file of them")
        .keyed("alerts.command");
    add_gate_options(options, settings.gate);
  }

  int run(Terminal& terminal) override {
    const GatePolicy gate = complete_gate_policy(settings.gate, settings.root);
    const Store store = read_store(settings);
    const Stats stats = compute_stats(Timeline(store), gate, alerts_, window_days_, std::time(nullptr));
    constexpr size_t usual_rows = 20;
    show_stats(stats, all_ ? stats.tests.size() : usual_rows, terminal);
    if (!json_.empty()) write_output(json_, json_text(stats_json(stats)));
    if (!csv_.empty()) write_output(csv_, stats_csv(stats));
    if (stats.alerts.empty()) return 0;
    if (!alert_command_.empty()) send_alerts(stats.alerts, terminal);
    return static_cast<int>(fail_on_alert_ ? ExitStatus::blocked : ExitStatus::ok);
  }

  // In a file, so that no test's name ever passes through the shell.
  void send_alerts(const std::vector<Alert>& alerts, Terminal& terminal) const {
    const TemporaryFolder folder;
    const fs::path file = folder.path() / "alerts.json";
    write_file(file, json_text({{"window_days", window_days_}, {"alerts", alerts_json(alerts)}}));
    const ProcessResult sent = run_process({{"sh", "-c", alert_command_}, settings.root, {{"FLAKECOV_ALERTS", file}}},
                                           {.output_limit = 1 << 16});
    if (!sent.output.empty()) terminal.block("  ", sent.output, Tone::faint);
    if (!sent.ok()) throw Error("the alert command exited with " + std::to_string(sent.exit_code));
  }

  int window_days_ = 7;
  bool all_ = false;
  fs::path json_;
  fs::path csv_;
  AlertPolicy alerts_;
  bool fail_on_alert_ = false;
  std::string alert_command_;
};

}  // namespace

std::unique_ptr<Subcommand> make_stats_command() { return std::make_unique<StatsCommand>(); }

}  // namespace flakecov
