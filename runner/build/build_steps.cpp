#include "runner/build/build_steps.h"

#include <algorithm>

#include "instrument/records/session.h"
#include "runner/suite/launch_folder.h"
#include "runtime/hits.h"
#include "support/error.h"

namespace flakecov {
namespace {

// From the first error on, since what follows it is often only its echo.
std::string failure_excerpt(const std::string& output) {
  constexpr std::ptrdiff_t most_lines = 40;
  constexpr size_t longest_line = 400;
  Words lines = split(output, '\n');
  const auto error = std::ranges::find_if(lines, [](const std::string& line) {
    return line.starts_with("FAILED:") || contains(line, "error:") || contains(line, "Error") ||
           contains(line, "ERROR");
  });
  const auto first = error != lines.end() ? error - std::min<std::ptrdiff_t>(2, error - lines.begin())
                                          : lines.end() - std::min(most_lines, std::ssize(lines));
  Words shown(first, first + std::min(most_lines, lines.end() - first));
  for (std::string& line : shown) {
    if (line.size() > longest_line) line = line.substr(0, longest_line) + " ...";
  }
  return join(shown, "\n");
}

void add_activity(const Trace& trace, BuildActivity& activity) {
  activity.incomplete |= !trace.damage.empty();
  activity.ran_static_program |= !trace.unwatched_programs.empty();
  std::set<FileAccess> accesses;
  for (const Interval& interval : trace.intervals) {
    accesses.insert(interval.files.begin(), interval.files.end());
    activity.hits.insert(interval.slots.begin(), interval.slots.end());
    activity.programs.insert(interval.modules.begin(), interval.modules.end());
  }
  for (const auto& [access, path] : accesses) {
    if (access == Access::list) activity.listed.insert(real_path(path));
    if (modifies(access)) activity.written.insert(real_path(fs::path(path).parent_path()) / fs::path(path).filename());
    const bool only_looks = access == Access::look || access == Access::miss;
    if (access != Access::read && access != Access::run && !only_looks) continue;
    std::set<std::string>& paths = only_looks ? activity.sought : activity.read;
    paths.insert(real_path(path));
    paths.insert(fs::path(path).lexically_normal());
  }
}

}  // namespace

void BuildActivity::add(BuildActivity other) {
  read.merge(other.read);
  sought.merge(other.sought);
  listed.merge(other.listed);
  written.merge(other.written);
  programs.merge(other.programs);
  hits.merge(other.hits);
  incomplete |= other.incomplete;
  ran_static_program |= other.ran_static_program;
}

void run_build_command(const Command& command, const FileLock& lock, const fs::path& log, Progress& progress,
                       BuildActivity* activity, int trace_megabytes) {
  constexpr size_t longest_log = size_t{16} << 20;
  const ProcessOptions options{.on_line = [&](std::string_view line) { progress.status(line); },
                               .output_limit = longest_log,
                               .shared_descriptor = lock.descriptor()};
  Words launcher_options{"-h", std::to_string(lock.descriptor())};
  ProcessResult result;
  if (activity != nullptr) {
    LaunchFolder launches(FLAKECOV_SLOT_COUNT);
    const fs::path files = launches.fresh_path();
    Command watched = command;
    append(launcher_options, {"-a", "-m", std::to_string(trace_megabytes)});
    watched.words = launches.launch_words(files, {command.words}, launcher_options);
    watched.environment[watched_build_variable] = "1";
    result = run_process(watched, options);
    add_activity(LaunchFolder::collect(files).trace, *activity);
  } else {
    result = LaunchFolder::run_guarded(command, options, launcher_options);
  }
  write_file(log, result.output);
  if (pending_interrupt() != 0) throw Error("the build was interrupted", ExitStatus::build_failed);
  if (result.ok()) return;
  throw Error("the build failed: `" + shell_join(command.words) + "` said\n" + failure_excerpt(result.output) +
                  "\nThe whole output is in " + log.string(),
              ExitStatus::build_failed);
}

}  // namespace flakecov
