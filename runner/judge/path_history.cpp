#include "runner/judge/path_history.h"

#include <algorithm>

namespace flakecov {
namespace {

uint64_t start_of(const Writers::Entry& entry) { return entry.lifetime.start; }

}  // namespace

void Writers::sort() {
  if (latest_ends_.size() == entries_.size()) return;
  std::ranges::sort(entries_, {}, [](const Entry& entry) { return std::pair(start_of(entry), entry.execution); });
  latest_ends_.clear();
  for (const Entry& entry : entries_) {
    latest_ends_.push_back(std::max(entry.lifetime.end, latest_ends_.empty() ? 0 : latest_ends_.back()));
  }
}

bool Writers::any_beside(const Entry& other) const {
  auto later = std::ranges::lower_bound(entries_, other.lifetime.start, {}, start_of);
  if (later != entries_.begin() && latest_ends_[later - entries_.begin() - 1] > other.lifetime.start) return true;
  if (later != entries_.end() && later->execution == other.execution) ++later;
  return later != entries_.end() && later->lifetime.start < other.lifetime.end;
}

void PathHistory::add_round(const std::vector<Trial>& trials, const std::vector<Scan>& scans) {
  const size_t round = nodes_.empty() ? 0 : nodes_.back().round + 1;
  for (size_t at = 0; at < trials.size(); ++at) {
    const Writers::Entry entry{nodes_.size(), trials[at].execution.lifetime};
    nodes_.push_back({&trials[at], &scans[at], round});
    for (const auto& [path, use] : scans[at].uses) {
      if (!use.first_write) continue;
      Writers& writers = by_path_[path];
      writers.add(entry);
      writers.only_created &= use.only_created;
      if (!use.discarded) continue;
      Writers& into = by_folder_[folder_of(path)];
      if (into.all().empty() || into.all().back().execution != entry.execution) into.add(entry);
    }
  }
  for (Index* index : {&by_path_, &by_folder_}) {
    for (auto& [path, writers] : *index) writers.sort();
  }
}

const Writers* PathHistory::find(const Index& index, std::string_view key) {
  const auto found = index.find(key);
  return found == index.end() ? nullptr : &found->second;
}

bool is_address(std::string_view path) {
  std::error_code missing;
  return !path.starts_with('/') || fs::is_socket(path, missing);
}

}  // namespace flakecov
