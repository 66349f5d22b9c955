#include <fmt/core.h>

#include <ctime>

#include "analyzer/history/calendar.h"
#include "analyzer/history/gate.h"
#include "analyzer/history/upkeep.h"
#include "analyzer/reports/json_text.h"
#include "analyzer/reports/printable.h"
#include "cli/options/common_options.h"
#include "cli/options/history_options.h"
#include "cli/places.h"
#include "cli/subcommand.h"
#include "support/error.h"

namespace flakecov {
namespace {

class PruneCommand : public Subcommand {
  CommandHelp help() const override {
    return {"Remove old runs from the history",
            "Nothing else ever removes a run. The newest base of each configuration stays whatever its age, and so do "
            "the gate's decisions.",
            {{"flakecov prune --keep-days 90", "Keep what the longest window needs"}}};
  }

  void declare(Options& options) override {
    options.add("keep-days", keep_days_, "N", "Keep the runs of the last N days").in_section("prune");
    options.add("keep-runs", keep_runs_, "N", "Keep the newest N runs").in_section("prune");
    options.flag("dry-run", dry_run_, "Only say what would be removed").command_line_only();
    add_json_option(options, json_);
    add_gate_options(options, settings.gate);
  }

  int run(Terminal& terminal) override {
    if (!keep_days_ && !keep_runs_) throw Error("say what to keep, with --keep-days N, --keep-runs N or both");
    const int64_t now = std::time(nullptr);
    const int64_t cutoff = keep_days_ ? now - *keep_days_ * seconds_per_day : std::numeric_limits<int64_t>::max();
    Store store = read_store(settings);
    const std::vector<StoredRun> doomed = prunable_runs(store, cutoff, keep_runs_.value_or(0));
    const size_t kept = store.runs().size() - doomed.size();
    if (!dry_run_) {
      record_gate_changes(store, complete_gate_policy(settings.gate, settings.root), now);
      store.remove(doomed);
    }
    terminal.line({fmt::format("{} {}, leaving {}.", dry_run_ ? "Would remove" : "Removed",
                               counted(doomed.size(), "run"), kept)});
    write_output(json_, json_text({{"removed", doomed.size()}, {"kept", kept}, {"dry_run", dry_run_}}));
    return 0;
  }

  std::optional<int> keep_days_;
  std::optional<int> keep_runs_;
  bool dry_run_ = false;
  fs::path json_;
};

}  // namespace

std::unique_ptr<Subcommand> make_prune_command() { return std::make_unique<PruneCommand>(); }

}  // namespace flakecov
