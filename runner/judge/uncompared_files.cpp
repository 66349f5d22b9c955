#include "runner/judge/uncompared_files.h"

#include <algorithm>

#include "runner/build/touched_files.h"
#include "support/paths.h"

namespace flakecov {
namespace {

bool was_made_by_a_build(const std::string& path, const BuiltProject& project) {
  const uint64_t changed = change_time_of(path);
  const auto later = project.build_times.upper_bound(changed);
  return later != project.build_times.begin() && changed <= std::prev(later)->second;
}

bool shows_write_to(const Trace& trace, const std::string& name) {
  return std::ranges::any_of(trace.intervals, [&](const Interval& interval) {
    return std::ranges::any_of(
        interval.files, [&](const FileAccess& file) { return modifies(file.access) && file_name(file.path) == name; });
  });
}

// A file's time may lag a little, so that one from the start of the first test looks the same but for its trace.
bool was_made_before_the_tests(const std::string& path, const PathHistory& history, const BuiltProject& project) {
  const auto touched = project.touched_files.find(path);
  if (touched == project.touched_files.end()) return false;
  return std::ranges::none_of(history.nodes(), [&](const PathHistory::Node& node) {
    const uint64_t start = node.lifetime().start;
    return (start != 0 && start < touched->second.changed) ||
           (node.round == 0 && node.scan->uses.contains(path) &&
            shows_write_to(node.trial->execution.trace, file_name(path)));
  });
}

}  // namespace

std::string_view uncompared_file_read_by(size_t execution, const PathHistory& history, const BuiltProject& project,
                                         const fs::path& root) {
  if (project.inputs.empty()) return {};
  for (const auto& [used, use] : history.nodes()[execution].scan->uses) {
    if (!(use.read || use.read_back) || !used.starts_with('/')) continue;
    const std::string path(used);
    const bool is_program = std::ranges::find(project.modules, path, &Module::path) != project.modules.end();
    const bool is_inside = is_within(path, root) || is_within(path, project.build_dir);
    if (!is_program &&
        (is_inside ? was_made_before_the_tests(path, history, project) : was_made_by_a_build(path, project)))
      return used;
  }
  return {};
}

}  // namespace flakecov
