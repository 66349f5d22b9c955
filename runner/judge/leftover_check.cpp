#include "runner/judge/leftover_check.h"

#include <algorithm>

#include "runner/build/touched_files.h"

namespace flakecov {

bool LeftoverCheck::is_in_project(std::string_view path) const {
  return std::ranges::any_of(project_folders_, [&](const fs::path& folder) { return is_within(path, folder); });
}

std::optional<size_t> LeftoverCheck::first_attempt_of(size_t retry) const {
  const PathHistory::Node& again = history_.nodes()[retry];
  std::optional<size_t> first;
  for (size_t at = 0; history_.nodes()[at].round < again.round; ++at) {
    const PathHistory::Node& node = history_.nodes()[at];
    if (node.name() != again.name() || node.lifetime().start == 0) continue;
    // Under --isolate, a test of the runner's has one execution for each case.
    if (node.round == 0 && node.trial->selection.cases == again.trial->selection.cases) return at;
    if (!first) first = at;
  }
  return first;
}

// The use that tells what was there when the first attempt started: its own, or else that of the first test to write
// the path since. Null if none has.
const PathUse* LeftoverCheck::use_at_start_of(size_t first_attempt, std::string_view path, size_t before_round) const {
  const PathHistory::Node& first = history_.nodes()[first_attempt];
  const Writers* writers = history_.writers_of(path);
  if (writers == nullptr) return nullptr;
  for (const auto& [writer, lifetime] : writers->all()) {
    const PathHistory::Node& node = history_.nodes()[writer];
    const bool is_earlier_daemon = lifetime.end == UINT64_MAX && lifetime.start < first.lifetime().start;
    if (node.round >= before_round || lifetime.ended_before(first.lifetime()) || is_earlier_daemon) continue;
    const PathUse& use = node.scan->uses.at(path);
    if (!use.discarded && is_address(path)) continue;  // it only connected
    const auto own = first.scan->uses.find(path);
    return own != first.scan->uses.end() && (own->second.learnt() || own->second.first_write) ? &own->second : &use;
  }
  return nullptr;
}

// What tests wrote in the folders that it listed. A static program may have seen anything.
std::set<std::string_view> LeftoverCheck::written_in_sight_of(size_t execution, bool sees_all) const {
  const Scan& scan = *history_.nodes()[execution].scan;
  sees_all |= scan.has_unwatched_program;
  std::set<std::string_view> paths;
  const auto has_listed = [](const auto& use) { return use.second.listed; };
  if (!sees_all && std::ranges::none_of(scan.uses, has_listed)) return paths;
  for (const PathHistory::Node& node : history_.nodes()) {
    for (const auto& [path, use] : node.scan->uses) {
      if (!use.first_write || !path.starts_with('/')) continue;
      const auto folder = scan.uses.find(folder_of(path));
      if (sees_all || (folder != scan.uses.end() && has_listed(*folder))) paths.insert(path);
    }
  }
  return paths;
}

std::set<std::string> LeftoverCheck::made_since(size_t first_attempt, bool all) const {
  const PathHistory::Node& first = history_.nodes()[first_attempt];
  std::set<std::string_view> seen;
  std::set<std::string> made;
  for (const std::string_view path : written_in_sight_of(first_attempt, all)) {
    const PathUse* then = use_at_start_of(first_attempt, path, SIZE_MAX);
    // A trace does not tell whether a file that was opened to be emptied was there.
    if (then != nullptr && (then->found_absent() || was_born_since(std::string(path), first.lifetime().start) == true))
      made.emplace(path);
  }
  for (const PathHistory::Node& node : history_.nodes()) {
    if (&node != &first && (node.round == 0 || node.name() != first.name())) continue;
    for (const auto& [used, use] : node.scan->uses) {
      for (std::string_view path = used; path.starts_with('/') && seen.insert(path).second; path = folder_of(path)) {
        const PathUse* then = use_at_start_of(first_attempt, path, SIZE_MAX);
        if (then != nullptr && then->found_absent()) made.emplace(path);
      }
    }
  }
  return made;
}

// What a server keeps cannot be seen, so whatever another test told it meanwhile may be what the first attempt lacked.
bool LeftoverCheck::has_served_others(size_t retry, size_t first_attempt, std::string_view path) const {
  const PathHistory::Node& first = history_.nodes()[first_attempt];
  const auto own = first.scan->uses.find(path);
  const Writers* clients = history_.writers_of(path);
  if (own == first.scan->uses.end() || !own->second.read || own->second.discarded || clients == nullptr) return false;
  const auto came_meanwhile = [&](const Writers::Entry& client) {
    const PathHistory::Node& node = history_.nodes()[client.execution];
    return node.round < history_.nodes()[retry].round && node.name() != first.name() &&
           !client.lifetime.ended_before(first.lifetime()) && !node.scan->uses.at(path).discarded;
  };
  return std::ranges::any_of(clients->all(), came_meanwhile) && is_address(path);
}

bool LeftoverCheck::is_leftover(size_t retry, size_t first_attempt, std::string_view path, const PathUse& use) const {
  const PathHistory::Node& again = history_.nodes()[retry];
  const PathUse* then = use_at_start_of(first_attempt, path, again.round);
  if (then == nullptr && has_served_others(retry, first_attempt, path))
    then = &history_.nodes()[first_attempt].scan->uses.at(path);
  if (then == nullptr || (then->found_absent() && use.found_absent())) return false;
  const auto& writers = history_.writers_of(path)->all();
  const auto has_set_the_scene = [&](const Writers::Entry& writer) {
    const PathHistory::Node& node = history_.nodes()[writer.execution];
    return node.round == again.round && node.lifetime().start <= again.lifetime().start && writer.execution != retry &&
           node.scan->uses.at(path).discarded;
  };
  if (std::ranges::any_of(writers, has_set_the_scene)) return false;
  if (use.found_absent()) {
    // What lay outside the project before any test ran, such as a stale lock, is none of the commit's doing.
    const bool is_environment = !is_in_project(path) &&
                                !history_.nodes()[writers.front().execution].scan->uses.at(path).found_absent() &&
                                !writers.front().lifetime.ended_before(history_.nodes()[first_attempt].lifetime());
    return !is_environment;
  }
  if (then->found_absent()) return true;
  std::error_code missing;
  const bool has_new_mode = then->first_write == Access::write;
  return use.read || (!use.discarded && (has_new_mode || !fs::is_directory(path, missing)));
}

std::string_view LeftoverCheck::used_by(size_t retry) const {
  const std::optional<size_t> first_attempt = first_attempt_of(retry);
  if (!first_attempt || history_.nodes()[retry].trial->follows_reset) return {};
  const Scan& scan = *history_.nodes()[retry].scan;
  std::set<std::string_view> folders;
  for (const auto& [path, use] : scan.uses) {
    if (use.learnt() && is_leftover(retry, *first_attempt, path, use)) return path;
    // To reach a path is to find its folders.
    for (auto folder = folder_of(path); !use.missed && !folder.empty() && folders.insert(folder).second;
         folder = folder_of(folder)) {
      const auto own = scan.uses.find(folder);
      if ((own == scan.uses.end() || !own->second.discarded) &&
          is_leftover(retry, *first_attempt, folder, {.looked = true}))
        return folder;
    }
  }
  // What was made since is hidden, but what was removed or rewritten cannot be put back.
  for (const std::string_view path : written_in_sight_of(retry, false)) {
    const PathUse* then = use_at_start_of(*first_attempt, path, history_.nodes()[retry].round);
    if (then == nullptr || then->found_absent() || scan.uses.contains(path) || !is_in_project(path)) continue;
    const auto is_new = was_born_since(std::string(path), history_.nodes()[*first_attempt].lifetime().start);
    if (!is_new || (!*is_new && scan.has_unwatched_program)) return path;
  }
  return {};
}

}  // namespace flakecov
