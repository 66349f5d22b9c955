#pragma once

#include "runner/suite/case_selection.h"

namespace flakecov {

// Starts tests under flakecov-launch, and reads what it left. Its files lie in a private temporary folder.
class LaunchFolder {
 public:
  explicit LaunchFolder(uint32_t slot_count);

  // A path in the folder that has not been given out before.
  fs::path fresh_path();

  // While this folder exists, each test keeps a file in it as it runs, named by the start of its lifetime.
  fs::path running_folder() const { return folder_.path() / "running"; }

  // A command that runs the invocation with its trace and result at `files`. `options` are further ones of the
  // launcher.
  Words launch_words(const fs::path& files, const Invocation& invocation, const Words& options = {}) const;

  // Runs a test runner so that nothing that it started outlives an interrupt.
  static ProcessResult run_guarded(const Command& command, const ProcessOptions& options,
                                   const Words& launcher_options = {});

  // Reads and removes the files. The outcome is that of a test with no special properties.
  static Execution collect(const fs::path& files);

 private:
  TemporaryFolder folder_;
  fs::path watcher_;
  uint32_t slot_count_;
  int paths_given_ = 0;
};

// Gives the execution the outcome that its process's end has for a test with no special properties.
void apply_wait_status(Execution& execution, int status);

// Whether the test's program is missing or not executable.
inline bool could_not_start(const Execution& execution) {
  return execution.outcome == Outcome::not_run && execution.exit_code == 127;
}

}  // namespace flakecov
