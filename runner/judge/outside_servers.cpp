#include "runner/judge/outside_servers.h"

#include <algorithm>

#include "runtime/trace_format.h"
#include "support/paths.h"

namespace flakecov {
namespace {

std::set<std::string> code_of_untraced_processes() {
  std::set<std::string> files;
  std::error_code unreadable;
  for (const fs::directory_entry& process : fs::directory_iterator("/proc", unreadable)) {
    if (std::isdigit(static_cast<unsigned char>(file_name(process.path())[0])) == 0) continue;
    std::set<std::string> code;
    bool is_traced = false;
    for (const std::string& line : split(try_read_file(process.path() / "maps").value_or(""), '\n')) {
      const size_t start = std::min(line.find('/'), line.size());
      const std::string path = line.substr(start);
      if (contains(line.substr(0, start), "xp ")) code.insert(path);
      // A trace's folder lasts as long as its run.
      is_traced =
          is_traced || (contains(path, FLAKECOV_TRACE_SUFFIX) && !file_stamp(fs::path(path).parent_path()).empty());
    }
    if (!is_traced) files.merge(code);
  }
  return files;
}

}  // namespace

bool OutsideServers::is_served(std::string_view path, const PathUse& use) const {
  if (!use.read || use.first_write != Access::write) return false;
  const auto [entry, is_new] = is_unbound_.try_emplace(path);
  const auto binds = [&](const Writers::Entry& writer) {
    return history_.nodes()[writer.execution].scan->uses.at(path).discarded;
  };
  if (is_new) entry->second = is_address(path) && std::ranges::none_of(history_.writers_of(path)->all(), binds);
  return entry->second;
}

std::string_view OutsideServers::address_used(size_t execution) const {
  const PathHistory::Node& node = history_.nodes()[execution];
  for (const auto& [path, use] : node.scan->uses) {
    if (is_served(path, use)) return path;
    if (!use.missed || !base_.has_outside_servers()) continue;
    if (base_.states_found(fingerprints_.of_file(std::string(path)), node.name()).contains(served_state)) return path;
  }
  return {};
}

const Reach& OutsideServers::running() {
  if (running_) return *running_;
  running_.emplace();
  if (modules_.everything().empty()) return *running_;
  constexpr std::string_view deleted = " (deleted)";
  for (const std::string& file : code_of_untraced_processes()) {
    const KnownModule* module = file.ends_with(deleted) ? modules_.at(file.substr(0, file.size() - deleted.size()))
                                                        : modules_.at_or_copied_to(file);
    if (module != nullptr) running_->add(module->everything());
  }
  return *running_;
}

const Reach& OutsideServers::candidates() {
  if (candidates_) return *candidates_;
  candidates_ = running();
  std::set<const KnownModule*> started;
  for (const PathHistory::Node& node : history_.nodes())
    started.insert(node.scan->started.begin(), node.scan->started.end());
  const auto is_library = [](const KnownModule& module) { return contains(file_name(module.path), ".so"); };
  const auto is_idle_program = [&](const KnownModule& module) {
    return !started.contains(&module) && !is_library(module);
  };
  if (std::ranges::none_of(modules_.all(), is_idle_program)) return *candidates_;
  for (const KnownModule& module : modules_.all()) {
    if (is_idle_program(module) || is_library(module)) candidates_->add(module.everything());
  }
  return *candidates_;
}

void OutsideServers::fill_schedule(Schedule& schedule) const {
  for (const PathHistory::Node& node : history_.nodes()) {
    for (const auto& [path, use] : node.scan->uses) {
      if (!is_served(path, use)) continue;
      schedule.found[fingerprints_.of_file(std::string(path))][node.name()].insert(served_state);
      schedule.has_outside_servers = true;
    }
  }
}

}  // namespace flakecov
