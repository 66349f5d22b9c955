#pragma once

#include <array>
#include <set>

#include "analyzer/history/policy.h"
#include "analyzer/model.h"
#include "instrument/records/granularity.h"
#include "support/text.h"

namespace flakecov {

enum class Confirm { unproven, always, never };

enum class RetryStrategy { same_process, fresh_process, clean };
inline constexpr std::array retry_strategy_names = {"same-process", "fresh-process", "clean"};
inline std::string_view name_of(RetryStrategy strategy) {
  return retry_strategy_names.at(static_cast<size_t>(strategy));
}

// The command line and flakecov.toml, joined. Paths are absolute.
struct Settings {
  fs::path root;        // of the repository
  fs::path source_dir;  // of the project: the current folder if it is a project's top, else the root
  fs::path build_dir;
  fs::path store;
  std::vector<fs::path> outputs;  // reports that this call writes, which are no part of the change

  std::string base;
  bool trust_base = false;
  Granularity granularity = Granularity::hybrid;
  int jobs = 0;  // 0: the build uses every core, and the test runner its own default

  std::string build_command;  // a shell command; with it, nothing is configured
  Words test_command;
  std::string preset;  // CMake's
  Words configure_args;
  Words build_args;
  Words test_args;  // for ctest or meson test, such as filters

  Confirm confirm = Confirm::unproven;
  std::optional<int> retries;
  std::vector<std::pair<std::string, int>> retry_overrides;  // wildcard patterns for test names; the first match wins
  std::vector<RetryStrategy> retry_strategies;               // one for each retry; the last one repeats
  double retry_delay_seconds = 0;
  bool retry_alone = false;   // without the tests that ran before it
  std::string reset_command;  // a shell command, run before a `clean` retry
  int reset_timeout_seconds = 600;

  Words infrastructure_patterns;  // regular expressions, matched against each line of a failure's output
  std::set<int> infrastructure_exit_codes;
  std::string health_command;  // a shell command; if it fails after a test did, the environment is to blame
  int health_timeout_seconds = 60;
  int mass_failure_count = 10;      // this many failures among the tests that no change reached (0: never) ...
  double mass_failure_share = 0.5;  // ... and at least this share of them, are an infrastructure failure

  std::set<Verdict> allowed;
  GatePolicy gate;     // without the quarantine file's entries
  std::string target;  // the branch that the change is to be merged into; empty: found from CI variables or git
  bool report_only = false;
  bool isolate = false;
  bool refine_passes = false;
  int shard = 1;
  int shard_count = 1;

  // Whether a test is the user's own command, which stands for all the tests that it runs.
  bool is_test_command(const Words& command) const { return !command.empty() && command == test_command; }
};

// Where the runner tells a waiting person what it is doing.
class Progress {
 public:
  virtual ~Progress() = default;
  virtual void stage(std::string_view title) = 0;
  virtual void status(std::string_view line) = 0;  // replaces the previous one on a terminal
  virtual void note(std::string_view text) = 0;    // stays
};

}  // namespace flakecov
