#include "cli/options/shard.h"

#include "cli/options/option.h"
#include "support/error.h"
#include "support/process.h"

namespace flakecov {
namespace {

struct ScheduledShard {
  std::optional<int> number;
  std::optional<int> count;
};

std::optional<int> integer_variable(const char* name) { return parse_integer(environment_value(name)); }

ScheduledShard shard_from_scheduler() {
  // The jobs of GitLab's parallel:matrix are numbered too, but each is a configuration, and is named "job: [values]".
  if (integer_variable("CI_NODE_INDEX") && environment_value("CI_JOB_NAME").ends_with(']')) return {1, 1};
  if (const auto index = integer_variable("CI_NODE_INDEX")) return {index, integer_variable("CI_NODE_TOTAL")};
  if (const auto id = integer_variable("SLURM_ARRAY_TASK_ID")) {
    const int step = std::max(1, integer_variable("SLURM_ARRAY_TASK_STEP").value_or(1));
    return {(*id - integer_variable("SLURM_ARRAY_TASK_MIN").value_or(0)) / step + 1,
            integer_variable("SLURM_ARRAY_TASK_COUNT")};
  }
  if (const auto index = integer_variable("JOB_COMPLETION_INDEX")) return {*index + 1};
  if (integer_variable("CI_NODE_TOTAL") == 1) return {1, 1};  // a GitLab job without `parallel`
  return {};
}

}  // namespace

std::pair<int, int> parse_shard(const std::string& text) {
  const size_t slash = text.find('/');
  const bool automatic = text.substr(0, slash) == "auto";
  ScheduledShard shard = automatic ? shard_from_scheduler() : ScheduledShard{parse_integer(text.substr(0, slash))};
  if (slash != std::string::npos) shard.count = parse_integer(text.substr(slash + 1));
  if (shard.number && shard.count && *shard.number >= 1 && shard.number <= shard.count) {
    return {*shard.number, *shard.count};
  }
  if (!automatic) throw Error("expected I/N with I from 1 to N, or auto, not '" + text + "'");
  throw Error("'" + text +
              "' needs a shard's number and count from CI_NODE_INDEX and CI_NODE_TOTAL (GitLab) or SLURM_ARRAY_TASK_* "
              "(Slurm). Kubernetes gives only JOB_COMPLETION_INDEX: there, write auto/N");
}

}  // namespace flakecov
