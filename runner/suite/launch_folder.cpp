#include "runner/suite/launch_folder.h"

#include <sys/wait.h>

#include <cstring>

#include "runner/suite/trace_reader.h"
#include "runtime/launch_result.h"
#include "runtime/trace_format.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/paths.h"

namespace flakecov {
namespace {

std::string kept_output(std::string_view stored, uint64_t size) {
  if (size <= FLAKECOV_OUTPUT_HEAD + FLAKECOV_OUTPUT_TAIL ||
      stored.size() < FLAKECOV_OUTPUT_HEAD + FLAKECOV_OUTPUT_TAIL) {
    return std::string(stored.substr(0, size));
  }
  const std::string_view ring = stored.substr(FLAKECOV_OUTPUT_HEAD);
  const size_t oldest = (size - FLAKECOV_OUTPUT_HEAD) % FLAKECOV_OUTPUT_TAIL;
  std::string output(stored.substr(0, FLAKECOV_OUTPUT_HEAD));
  output += "\n[" + std::to_string(size - FLAKECOV_OUTPUT_HEAD - FLAKECOV_OUTPUT_TAIL) + " bytes left out]\n";
  return output.append(ring.substr(oldest)).append(ring.substr(0, oldest));
}

void describe_ending(Execution& execution, const flakecov_launch_result& result) {
  if (result.start_error != 0) {
    execution.exit_code = WEXITSTATUS(result.wait_status);
    execution.detail = trim(execution.output);
  } else if (result.ended == 0 || result.stopped != 0) {
    execution.detail = "it was stopped before it finished";
  } else {
    apply_wait_status(execution, result.wait_status);
  }
}

}  // namespace

void apply_wait_status(Execution& execution, int status) {
  if (WIFSIGNALED(status)) {
    execution.outcome = Outcome::crashed;
    execution.signal = WTERMSIG(status);
    execution.exit_code = 128 + execution.signal;
    execution.detail = "signal " + std::to_string(execution.signal) + " (" + strsignal(execution.signal) + ")";
  } else {
    execution.exit_code = WEXITSTATUS(status);
    execution.failed_by_exit_code = execution.exit_code != 0;
    execution.outcome = execution.failed_by_exit_code ? Outcome::failed : Outcome::passed;
    if (execution.failed_by_exit_code) execution.detail = "exit status " + std::to_string(execution.exit_code);
  }
}

// GCC's AddressSanitizer refuses to run unless the first library's name holds "libasan.so". Clang's refuses if a mapped
// file's name does. So the link has such a name, and the file has not.
LaunchFolder::LaunchFolder(uint32_t slot_count)
    : folder_(preloadable_temporary_folder()),
      watcher_(folder_.path() / "watcher-before-libasan.so"),
      slot_count_(slot_count) {
  for (const char* helper : {"flakecov-watcher.so", "flakecov-launch"}) {
    if (!fs::exists(installed_helper(helper))) {
      throw Error(installed_helper(helper).string() + " is missing; install flakecov again");
    }
  }
  fs::create_symlink(installed_helper("flakecov-watcher.so"), watcher_);
}

fs::path LaunchFolder::fresh_path() { return folder_.path() / std::to_string(++paths_given_); }

Words LaunchFolder::launch_words(const fs::path& files, const Invocation& invocation, const Words& options) const {
  Words words{installed_helper("flakecov-launch"), "-f", files, "-w", watcher_, "-s", std::to_string(slot_count_)};
  append(words, {"-r", running_folder()});
  if (invocation.untraced) words.emplace_back("-u");
  append(words, options);
  for (const std::string& assignment : invocation.assignments) words.insert(words.end(), {"-e", assignment});
  words.emplace_back("--");
  words.insert(words.end(), invocation.words.begin(), invocation.words.end());
  return words;
}

ProcessResult LaunchFolder::run_guarded(const Command& command, const ProcessOptions& options,
                                        const Words& launcher_options) {
  Command guarded{{installed_helper("flakecov-launch")}, command.directory, command.environment};
  append(guarded.words, launcher_options);
  guarded.words.emplace_back("--");
  append(guarded.words, command.words);
  guarded.environment[FLAKECOV_TRACE_VARIABLE] = "";
  return run_process(guarded, options);
}

Execution LaunchFolder::collect(const fs::path& files) {
  const fs::path trace_path = files.string() + FLAKECOV_TRACE_SUFFIX;
  const fs::path result_path = files.string() + FLAKECOV_RESULT_SUFFIX;
  Execution execution{.trace = read_trace(trace_path)};
  flakecov_launch_result result{};
  if (const auto stored = try_read_file(result_path)) {
    const size_t known = stored->copy(reinterpret_cast<char*>(&result), sizeof result);
    execution.output = kept_output(std::string_view(*stored).substr(known), result.output_size);
    execution.seconds = static_cast<double>(result.nanoseconds) / 1e9;
    describe_ending(execution, result);
    execution.lifetime.start = result.started;
    if (result.ended != 0 && result.left_processes == 0) execution.lifetime.end = result.started + result.nanoseconds;
  }
  std::error_code ignored;
  fs::remove(trace_path, ignored);
  fs::remove(result_path, ignored);
  return execution;
}

}  // namespace flakecov
