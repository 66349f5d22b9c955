#include <fmt/format.h>

#include "analyzer/history/upkeep.h"
#include "analyzer/reports/json_text.h"
#include "analyzer/reports/printable.h"
#include "cli/options/common_options.h"
#include "cli/places.h"
#include "cli/subcommand.h"
#include "support/error.h"

namespace flakecov {
namespace {

class MergeCommand : public Subcommand {
  CommandHelp help() const override {
    return {"Join the stores of shards or of concurrent jobs",
            "Their runs are added to --store, and they are left as they are. It is safe to repeat. A shard that is "
            "missing is named.",
            {{"flakecov merge --require-all-shards shard-*/history.db",
              "Collect a sharded job, and fail if part is lost"}}};
  }

  void declare(Options& options) override {
    options.add("source", sources_, "STORE", "The stores to take runs from").positional().required();
    options.flag("require-all-shards", require_all_, "Exit with 1 if a shard is missing").in_section("merge");
    add_json_option(options, json_);
  }

  int run(Terminal& terminal) override {
    // A bad store is refused before anything is written. Each one's last run is the job that it was made for.
    std::vector<StoredRun> last_runs;
    for (const fs::path& path : sources_) {
      if (!fs::is_regular_file(path) || fs::file_size(path) == 0) throw Error("there is no store at " + path.string());
      const std::vector<StoredRun> runs = Store(path).runs();
      if (!runs.empty()) last_runs.push_back(runs.back());
    }
    Store target = open_store(settings);
    int added = 0;
    for (const fs::path& path : sources_) {
      const MergeCount count = merge_store(Store(path), target);
      added += count.added;
      terminal.line({{path.lexically_proximate(fs::current_path()).string(), Tone::place},
                     fmt::format(": added {}, {} known already", counted(count.added, "run"), count.known)});
    }
    Json gaps = Json::array();
    for (const MissingShards& gap : missing_shards(target, last_runs)) {
      Words shards;
      for (const int shard : gap.shards) shards.push_back(fmt::format("{}/{}", shard, gap.shard_count));
      terminal.line({{"warning: ", Tone::warning},
                     fmt::format("missing shard{} {} of the {}run at {:.12} ({})", shards.size() == 1 ? "" : "s",
                                 join(shards, ", "), gap.kind == RunKind::stress ? "stress " : "", gap.commit,
                                 gap.configuration)});
      gaps.push_back({{"commit", gap.commit}, {"configuration", gap.configuration}, {"shards", shards}});
    }
    write_output(json_, json_text({{"added", added}, {"missing_shards", gaps}}));
    return static_cast<int>(require_all_ && !gaps.empty() ? ExitStatus::blocked : ExitStatus::ok);
  }

  std::vector<fs::path> sources_;
  bool require_all_ = false;
  fs::path json_;
};

}  // namespace

std::unique_ptr<Subcommand> make_merge_command() { return std::make_unique<MergeCommand>(); }

}  // namespace flakecov
