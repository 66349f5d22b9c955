#include "runner/judge/unseen_accesses.h"

#include <fmt/format.h>

#include <algorithm>

#include "runner/build/touched_files.h"
#include "runner/judge/rounds.h"
#include "support/paths.h"

namespace flakecov {
namespace {

size_t traced_opens(const Scan& scan, const std::string& path) {
  const auto use = scan.uses.find(path);
  const bool is_loaded =
      scan.bare_names.contains(file_name(path)) ||
      std::ranges::any_of(scan.started, [&](const KnownModule* module) { return module->path == path; });
  // The loader opens a program several times.
  return is_loaded ? UINT32_MAX : use != scan.uses.end() ? use->second.opens : 0;
}

// The C library reads message catalogues, locales and time zones out of the watcher's sight.
void add_unseen_reads(std::vector<Trial>& trials, const std::map<std::string, TouchedFile>& files) {
  std::multimap<uint64_t, const std::string*> by_time;
  for (const auto& [path, touch] : files) {
    if (touch.read > touch.changed) by_time.emplace(touch.read, &path);
  }
  std::map<const std::string*, std::vector<Trial*>> suspects;
  std::set<const std::string*> traced;
  for (Trial& trial : trials) {
    const Lifetime& lifetime = trial.execution.lifetime;
    if (lifetime.start < longest_tick) continue;
    const auto first = by_time.lower_bound(lifetime.start - longest_tick);
    const auto end = by_time.upper_bound(lifetime.end);
    std::set<std::string> names;  // since a path has many spellings
    for (const Interval& interval : trial.execution.trace.intervals) {
      for (const FileAccess& file : interval.files) {
        if (first != end && file.access != Access::look && file.access != Access::miss)
          names.insert(file_name(file.path));
      }
    }
    for (auto read = first; read != end; ++read) {
      names.contains(file_name(*read->second)) ? void(traced.insert(read->second))
                                               : suspects[read->second].push_back(&trial);
    }
  }
  for (const auto& [path, readers] : suspects) {
    if (traced.contains(path)) continue;
    for (Trial* trial : readers) trial->unseen_accesses.push_back({Access::read, *path});
  }
}

using ScansByStart = std::unordered_map<uint64_t, Scan*>;

std::vector<Scan*> scans_of(const std::set<uint64_t>& starts, const ScansByStart& by_start) {
  std::vector<Scan*> scans;
  for (const uint64_t start : starts) {
    if (by_start.contains(start)) scans.push_back(by_start.at(start));
  }
  return scans;
}

// A folder is opened for other ends than listing too, so this calls only for a confirmation.
void note_unseen_listings(const ChangedInput& input, const KernelOpens& opens, const ScansByStart& by_start) {
  const auto folder = opens.files.find(folder_altered_by(input));
  if (folder == opens.files.end()) return;
  for (const std::set<uint64_t>& starts : folder->second.running) {
    const std::vector<Scan*> running = scans_of(starts, by_start);
    if (std::ranges::any_of(running, [&](const Scan* scan) { return scan->uses.contains(folder->first); })) continue;
    for (Scan* scan : running)
      scan->unproven = "it may have listed the folder of " + input.change.file + " out of sight";
  }
}

}  // namespace

void add_unseen_accesses(std::vector<Trial>& trials, const BuiltProject& now) {
  for (Trial& trial : trials) trial.compiled_meanwhile = now.compiled_in_tests;
  if (now.touched_files.empty()) return;
  const std::set<std::string> traced = files_written_by(trials);
  std::multimap<uint64_t, FileAccess> by_time;
  for (const auto& [path, touch] : now.touched_files) {
    if (!traced.contains(path))
      by_time.emplace(touch.changed, FileAccess{touch.is_new ? Access::create : Access::replace, path});
  }
  std::map<FileAccess, std::vector<Trial*>> writers;
  for (Trial& trial : trials) {
    const Lifetime& lifetime = trial.execution.lifetime;
    if (lifetime.start < longest_tick) continue;
    for (auto write = by_time.lower_bound(lifetime.start - longest_tick);
         write != by_time.end() && write->first <= lifetime.end; ++write) {
      writers[write->second].push_back(&trial);
    }
  }
  for (const auto& [write, candidates] : writers) {
    for (Trial* trial : candidates)
      (candidates.size() == 1 ? trial->unseen_accesses : trial->possible_writes).push_back(write);
  }
  add_unseen_reads(trials, now.touched_files);
}

std::set<std::string> doubt_unseen_reads(const std::vector<Trial>& trials, std::vector<Scan>& scans,
                                         const BuiltProject& project, Catalog& catalog) {
  std::set<std::string> opened_outside;
  if (trials.empty() || !trials.front().opens) return opened_outside;
  const KernelOpens& opens = *trials.front().opens;
  ScansByStart by_start;
  for (size_t at = 0; at < trials.size(); ++at) by_start[trials[at].execution.lifetime.start] = &scans[at];
  for (const ChangedInput& input : project.inputs) {
    note_unseen_listings(input, opens, by_start);
    const auto file = opens.files.find(input.path);
    // Compiles are no part of a test, and are not traced.
    if (file == opens.files.end() || (input.compiled && trials.front().compiled_meanwhile)) continue;
    std::set<Scan*> present;
    for (const std::set<uint64_t>& starts : file->second.running) {
      const std::vector<Scan*> running = scans_of(starts, by_start);
      if (running.empty()) opened_outside.insert(input.path);
      present.insert(running.begin(), running.end());
      if (std::ranges::any_of(running, [&](const Scan* scan) { return traced_opens(*scan, input.path) > 0; })) continue;
      for (Scan* scan : running) {
        scan->throughout.add(catalog.id_of(
            Doubt{std::string(unseen_read),
                  fmt::format("{} has changed, and was opened while it ran, with no trace to show by whom",
                              input.change.file),
                  "The C library, a sanitizer or valgrind may read that file for the test. Look at its change."}));
      }
    }
    size_t traced = 0;
    for (const Scan* scan : present) traced += traced_opens(*scan, input.path);
    // A trace shows one open of many, so the rest may as well have been another test's.
    if (traced >= file->second.count || present.size() < 2) continue;
    for (Scan* scan : present)
      scan->unproven = "it may have read " + input.change.file + ", which has changed, out of sight";
  }
  return opened_outside;
}

}  // namespace flakecov
