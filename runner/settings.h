#pragma once

#include <set>

#include "analyzer/model.h"
#include "support/text.h"

namespace flakecov {

enum class Granularity { hybrid, whole_class };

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

  std::optional<int> retries;
  std::set<Verdict> allowed;
  bool report_only = false;
  bool isolate = false;
  int shard = 1;
  int shard_count = 1;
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
