// Which executions of a run wrote each path or address, and when.
#pragma once

#include "runner/judge/scan.h"

namespace flakecov {

// The executions that wrote one path, or into one folder, by their starts.
class Writers {
 public:
  struct Entry {
    size_t execution;
    Lifetime lifetime;
  };

  void add(const Entry& entry) { entries_.push_back(entry); }
  void sort();

  const std::vector<Entry>& all() const { return entries_; }
  bool any_but(size_t execution) const { return entries_.size() > 1 || entries_.front().execution != execution; }
  bool any_before(const Entry& other) const { return entries_.front().lifetime.start < other.lifetime.start; }
  bool any_beside(const Entry& other) const;
  // Whether the path is still as it was when that execution started.
  bool all_before(const Entry& other) const { return latest_ends_.back() <= other.lifetime.start; }

  bool only_created = true;

 private:
  std::vector<Entry> entries_;
  std::vector<uint64_t> latest_ends_;  // of the entries up to each
};

class PathHistory {
 public:
  struct Node {
    const Trial* trial;
    const Scan* scan;
    size_t round;

    const std::string& name() const { return trial->execution.test.name; }
    const Lifetime& lifetime() const { return trial->execution.lifetime; }
  };

  // They must outlive the history. Executions are numbered in the order in which they are added.
  void add_round(const std::vector<Trial>& trials, const std::vector<Scan>& scans);

  const std::vector<Node>& nodes() const { return nodes_; }
  // Null if there are none.
  const Writers* writers_of(std::string_view path) const { return find(by_path_, path); }
  const Writers* writers_into(std::string_view folder) const { return find(by_folder_, folder); }

 private:
  using Index = std::unordered_map<std::string_view, Writers>;

  static const Writers* find(const Index& index, std::string_view key);

  std::vector<Node> nodes_;
  Index by_path_;
  Index by_folder_;
};

// Empty for the root, and for an address.
inline std::string_view folder_of(std::string_view path) {
  return path.starts_with('/') ? path.substr(0, path.rfind('/')) : std::string_view();
}

// A port, a key or a socket of either kind.
bool is_address(std::string_view path);

}  // namespace flakecov
