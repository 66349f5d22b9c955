#include "analyzer/dashboard/dashboard.h"

#include <ctime>

#include "analyzer/history/gate.h"
#include "analyzer/reports/json_text.h"
#include "cli/options/common_options.h"
#include "cli/options/history_options.h"
#include "cli/places.h"
#include "cli/subcommand.h"

namespace flakecov {
namespace {

class DashboardCommand : public Subcommand {
  CommandHelp help() const override {
    return {"Write the history as a web site",
            "It has trends, a list of what to fix first, and a page for each test and run. The files work from disk or "
            "from a CI artifact, with no server and no network.",
            {{"flakecov dashboard --out .flakecov/site", "Then open .flakecov/site/index.html"}}};
  }

  void declare(Options& options) override {
    options.add("out", folder_, "DIR", "The folder to write into").required().in_section("dashboard");
    add_window_option(options, site_.window_days);
    add_alert_options(options, site_.alerts);
    add_json_option(options, json_);
    add_gate_options(options, settings.gate);
  }

  int run(Terminal& terminal) override {
    site_.project = settings.root.filename();
    site_.gate = complete_gate_policy(settings.gate, settings.root);
    site_.now = std::time(nullptr);
    write_dashboard(read_store(settings), site_, folder_);
    terminal.line({"Wrote ", {(folder_ / "index.html").string(), Tone::place}});
    write_output(json_, json_text({{"index", (folder_ / "index.html").string()}}));
    return 0;
  }

  fs::path folder_;
  fs::path json_;
  DashboardSettings site_;
};

}  // namespace

std::unique_ptr<Subcommand> make_dashboard_command() { return std::make_unique<DashboardCommand>(); }

}  // namespace flakecov
