// How changes travel from one test to another: through prerequisites, and through files that one writes and another
// reads. Traces do not say which of two tests came first, so a file may carry a change either way.
#pragma once

#include "runner/judge/base_view.h"
#include "runner/judge/scan.h"

namespace flakecov {

class Flow {
 public:
  // `shared_folders` hold everybody's files, so making one of them says nothing about what lies inside.
  Flow(const BaseView& base, const Fingerprints& fingerprints, std::vector<fs::path> shared_folders, Catalog& catalog);

  // Adds an execution that met `own`, and returns its number. The scan must outlive the flow.
  size_t add(const std::string& name, Words prerequisites, const Scan& scan, Reach own);
  // Ends a round. Call it after adding, and before asking.
  void settle();

  Reach through_prerequisites(size_t execution) const;
  // What its reads brought in, by interval.
  std::multimap<size_t, Reach> through_files(size_t execution) const;
  // The other executions that it depends on, however remotely. Those of later rounds only repeat them, and are left
  // out.
  std::set<size_t> upstream(size_t execution) const;

  std::map<std::string, std::set<std::string>> writers_of_shared_files() const;

 private:
  struct File {
    std::string fingerprint;
    std::vector<size_t> writers;
    std::set<std::string> lapsed_writers;  // they wrote it at the base, and did not now
    Reach from_lapsed;
    Reach from_writers;
    bool is_shared = false;
  };
  struct Node {
    std::string name;
    Words prerequisites;
    const Scan* scan;
    size_t round;
    Reach carried;
    std::vector<std::pair<size_t, const File*>> inputs;  // each with its interval
  };
  using Writers = std::unordered_map<std::string, std::vector<size_t>>;

  void link_files();
  File look_up(const Scan::Read& read, const Writers& by_path, const Writers& by_folder);
  Reach carried_by(const std::string& name) const;
  Reach brought_by(const File& file, size_t reader) const;

  const BaseView& base_;
  const Fingerprints& fingerprints_;
  std::vector<fs::path> shared_folders_;
  Catalog& catalog_;
  std::vector<Node> nodes_;
  size_t round_ = 0;
  std::unordered_map<std::string, std::vector<size_t>> by_name_;
  std::map<std::pair<std::string_view, bool>, File> files_;
};

}  // namespace flakecov
