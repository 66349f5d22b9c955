#include "runner/judge/tainted_files.h"

#include <fmt/format.h>

#include <algorithm>

namespace flakecov {

std::map<std::string, Reach> taints_of_writers(const BuiltProject& project, const fs::path& root,
                                               const PathHistory& history, Catalog& catalog) {
  std::map<std::string, Reach> by_writer;
  for (const auto& [path, file] : project.tainted_files) {
    if (std::ranges::count(file.seen_at, project.base) > 0 || history.writers_of(path) != nullptr) continue;
    if (!is_within(path, root) && !is_within(path, project.build_dir)) continue;
    // One is enough, and a test may leave thousands.
    if (!by_writer.contains(file.writer)) by_writer[file.writer].add(catalog.id_of(file.change));
  }
  return by_writer;
}

void save_tainted_files(const BuiltProject& project, const PathHistory& history, const Flow& flow,
                        const Catalog& catalog) {
  if (project.taint_record.empty()) return;
  TaintedFiles files = project.tainted_files;
  for (size_t execution = 0; execution < history.nodes().size(); ++execution) {
    const PathHistory::Node& node = history.nodes()[execution];
    if (catalog.changes(flow.carried(execution), 1).empty()) continue;
    for (const auto& [path, use] : node.scan->uses) {
      std::error_code missing;
      if (!use.first_write || !path.starts_with('/') || !fs::is_regular_file(path, missing)) continue;
      const std::string detail = fmt::format("{} wrote it in an earlier run, after reaching a change", node.name());
      files[std::string(path)] = {file_stamp(path), node.name(), {flow.display_path(path), 0, "file", detail, true}};
    }
  }
  std::erase_if(files, [](const auto& file) { return file.second.stamp != file_stamp(file.first); });
  // A file that this many commits have passed with, or failed with, is no news.
  constexpr size_t most_commits = 20;
  for (auto& [path, file] : files) {
    if (!project.dirty && std::ranges::count(file.seen_at, project.commit) == 0) file.seen_at.push_back(project.commit);
  }
  std::erase_if(files, [&](const auto& file) { return file.second.seen_at.size() > most_commits; });
  if (!files.empty() || !project.tainted_files.empty()) save_record(project.taint_record, files);
}

}  // namespace flakecov
