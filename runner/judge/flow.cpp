#include "runner/judge/flow.h"

#include <fmt/format.h>

#include <algorithm>

namespace flakecov {

Flow::Flow(const BaseView& base, const Fingerprints& fingerprints, std::vector<fs::path> shared_folders,
           Catalog& catalog)
    : base_(base), fingerprints_(fingerprints), shared_folders_(std::move(shared_folders)), catalog_(catalog) {}

size_t Flow::add(const std::string& name, Words prerequisites, const Scan& scan, Reach own) {
  by_name_[name].push_back(nodes_.size());
  nodes_.push_back({name, std::move(prerequisites), &scan, round_, std::move(own), {}});
  return nodes_.size() - 1;
}

void Flow::link_files() {
  Writers by_path;
  Writers by_folder;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    for (const std::string_view path : nodes_[i].scan->writes) {
      by_path[std::string(path)].push_back(i);
      by_folder[parent_of(std::string(path))].push_back(i);
    }
  }
  files_.clear();
  for (size_t i = 0; i < nodes_.size(); ++i) {
    nodes_[i].inputs.clear();
    for (const Scan::Read& read : nodes_[i].scan->reads) {
      const auto [entry, is_new] = files_.try_emplace({read.path, read.is_listing});
      File& file = entry->second;
      if (is_new) file = look_up(read, by_path, by_folder);
      const bool others_write = file.writers.size() > 1 || (!file.writers.empty() && file.writers.front() != i);
      file.is_shared = file.is_shared || others_write;
      if (others_write || !file.lapsed_writers.empty()) nodes_[i].inputs.emplace_back(read.interval, &file);
    }
  }
}

Flow::File Flow::look_up(const Scan::Read& read, const Writers& by_path, const Writers& by_folder) {
  const std::string path(read.path);
  File file{.fingerprint = fingerprints_.of_file(read.is_listing ? path + "/" : path)};
  std::set<size_t> writers;
  const auto collect = [&](const Writers& index, const std::string& key) {
    if (const auto found = index.find(key); found != index.end())
      writers.insert(found->second.begin(), found->second.end());
  };
  if (read.is_listing) collect(by_folder, path);
  // Renaming or removing a folder touches all that is in it.
  for (std::string place = path; place != "/"; place = parent_of(place)) {
    const auto lies_within = [&](const fs::path& shared) { return is_within(shared, place); };
    if (by_path.contains(place) && std::ranges::none_of(shared_folders_, lies_within)) collect(by_path, place);
  }
  file.writers.assign(writers.begin(), writers.end());
  file.lapsed_writers = base_.writers(file.fingerprint);
  for (const size_t writer : writers) file.lapsed_writers.erase(nodes_[writer].name);
  for (const std::string& name : file.lapsed_writers) {
    file.from_lapsed.add(
        catalog_.id_of(Change{.kind = "test-order",
                              .detail = fmt::format("{} no longer writes {}", name, fs::path(path).filename().string()),
                              .weak = true}));
  }
  return file;
}

void Flow::settle() {
  ++round_;
  link_files();
  for (bool grew = true; grew;) {
    grew = false;
    for (auto& [key, file] : files_) {
      for (const size_t writer : file.writers) grew |= file.from_writers.add(nodes_[writer].carried);
      for (const std::string& name : file.lapsed_writers) grew |= file.from_lapsed.add(carried_by(name));
    }
    for (size_t i = 0; i < nodes_.size(); ++i) {
      grew |= nodes_[i].carried.add(through_prerequisites(i));
      for (const auto& [interval, file] : nodes_[i].inputs) grew |= nodes_[i].carried.add(brought_by(*file, i));
    }
  }
}

Reach Flow::carried_by(const std::string& name) const {
  Reach reach;
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    for (const size_t execution : found->second) reach.add(nodes_[execution].carried);
  }
  return reach;
}

Reach Flow::brought_by(const File& file, size_t reader) const {
  // Leaving the reader's own changes out costs a pass over the writers, too much for a file that every test writes.
  constexpr size_t few_writers = 16;
  Reach reach = file.from_lapsed;
  if (file.writers.size() > few_writers) {
    reach.add(file.from_writers);
    return reach;
  }
  for (const size_t writer : file.writers) {
    if (writer != reader) reach.add(nodes_[writer].carried);
  }
  return reach;
}

Reach Flow::through_prerequisites(size_t execution) const {
  Reach reach;
  for (const std::string& name : nodes_[execution].prerequisites) reach.add(carried_by(name));
  return reach;
}

std::multimap<size_t, Reach> Flow::through_files(size_t execution) const {
  std::multimap<size_t, Reach> by_interval;
  for (const auto& [interval, file] : nodes_[execution].inputs)
    by_interval.emplace(interval, brought_by(*file, execution));
  return by_interval;
}

std::set<size_t> Flow::upstream(size_t execution) const {
  std::set<size_t> found;
  std::vector<size_t> pending = {execution};
  const auto visit = [&](size_t other) {
    if (other != execution && nodes_[other].round <= nodes_[execution].round && found.insert(other).second)
      pending.push_back(other);
  };
  const auto visit_named = [&](const std::string& name) {
    if (const auto named = by_name_.find(name); named != by_name_.end()) std::ranges::for_each(named->second, visit);
  };
  while (!pending.empty()) {
    const Node& node = nodes_[pending.back()];
    pending.pop_back();
    std::ranges::for_each(node.prerequisites, visit_named);
    for (const auto& [interval, file] : node.inputs) {
      for (const size_t writer : file->writers) {
        if (!nodes_[writer].carried.empty()) visit(writer);
      }
      std::ranges::for_each(file->lapsed_writers, visit_named);
    }
  }
  return found;
}

std::map<std::string, std::set<std::string>> Flow::writers_of_shared_files() const {
  std::map<std::string, std::set<std::string>> writers;
  for (const auto& [key, file] : files_) {
    if (!file.is_shared) continue;
    for (const size_t writer : file.writers) writers[file.fingerprint].insert(nodes_[writer].name);
  }
  return writers;
}

}  // namespace flakecov
