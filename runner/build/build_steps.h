#pragma once

#include "runner/settings.h"
#include "support/process.h"

namespace flakecov {

// What the processes of a build did, compilers aside.
struct BuildActivity {
  std::set<std::string> read;    // real paths
  std::set<std::string> sought;  // looked for, and not opened
  std::set<std::string> listed;
  std::set<std::string> written;
  std::set<std::string> programs;  // of this build, that it ran
  std::set<uint32_t> hits;
  bool incomplete = false;
  bool ran_static_program = false;

  void add(BuildActivity other);
};
FLAKECOV_RECORD(BuildActivity, read, sought, listed, written, programs, hits, incomplete, ran_static_program)

// Runs a step with its progress shown. If it fails, the error holds what the tools said. With `activity`, the step is
// watched, and what it did is added. If flakecov is killed, `lock` stays held until the step has been stopped.
void run_build_command(const Command& command, const FileLock& lock, const fs::path& log, Progress& progress,
                       BuildActivity* activity, int trace_megabytes);

}  // namespace flakecov
