// How changes travel from one test to another: through prerequisites, and through the files and addresses that one
// writes and another uses. A test is linked to the writers that ran before it or beside it, unless it found the path
// just as it did at the base. What it found is known only if no writer ran beside it, and for a file's contents, none
// after it either.
#pragma once

#include <deque>

#include "runner/judge/base_view.h"
#include "runner/judge/path_history.h"

namespace flakecov {

class Flow {
 public:
  // What an execution met by itself.
  struct Own {
    Reach met;
    bool is_new = false;
    bool is_redefined = false;
  };

  // What the use of one path brought.
  struct Import {
    Reach reach;
    std::string route;
    Reach collisions;  // with tests that did not run beside it on this path at the base
    Reach meetings;    // with tests that have not changed, where both ran alone at the base
  };

  Flow(const BuiltProject& project, const fs::path& root, const PathHistory& history, const BaseView& base,
       const Fingerprints& fingerprints, Catalog& catalog);

  // One for each execution of the history's last round.
  void add_round(const std::vector<Own>& owns);

  const Reach& carried(size_t execution) const { return nodes_[execution].carried; }
  Reach through_prerequisites(size_t execution) const;
  // By interval.
  std::multimap<size_t, Import> through_paths(size_t execution);

  // The other executions that it depends on, however remotely. Those of later rounds only repeat them, and are left
  // out.
  std::set<size_t> upstream(size_t execution) const;

  // The executions beside it that may have spoilt a path or an address that it was using.
  std::set<size_t> rivals(size_t execution) const;

  // Who wrote the paths that the first round's tests shared, and how each test found them.
  void fill_schedule(Schedule& schedule) const;

  std::string display_path(std::string_view path) const;

 private:
  struct Link {
    std::string_view path;
    size_t interval = 0;
    std::vector<size_t> writers;
    std::vector<const Writers*> crowds;    // too many to list; all of them count
    std::vector<size_t> beside;            // those of `writers` that may have spoilt what it was using
    std::set<std::string> lapsed_writers;  // they wrote it at the base, and did not now
    Reach from_the_past;
  };

  struct Node {
    Own own;
    Reach carried;
    std::vector<Link> links;
  };

  void link_paths(size_t execution);
  void link_path(size_t execution, std::string_view path, const PathUse& use);
  void link_unwatched(size_t execution);
  void link_to_unwatched(size_t execution, const std::vector<size_t>& unwatched);
  bool is_harmless_folder(std::string_view place, std::string_view path, const std::string& user);
  std::vector<const Writers*> other_writers(size_t execution, std::string_view path, const PathUse& use);
  std::string state_found(size_t execution, std::string_view path, const PathUse& use);
  void add_lapsed_writers(Link& link, std::string_view path, const std::string& user);
  const std::string& fingerprint(std::string_view path);
  Reach carried_by(const std::string& name) const;
  Reach brought_by(const Link& link);

  const BuiltProject& project_;
  const fs::path root_;
  const PathHistory& history_;
  const BaseView& base_;
  const Fingerprints& fingerprints_;
  Catalog& catalog_;
  std::vector<fs::path> shared_folders_;  // they hold everybody's files, so making one says nothing about its contents
  std::deque<Node> nodes_;
  std::unordered_map<std::string, std::vector<size_t>> by_name_;
  std::unordered_map<std::string_view, std::string> fingerprints_by_path_;
  std::unordered_map<std::string_view, std::string> contents_;  // hashes, after the last round
  std::unordered_map<std::string_view, std::set<std::string>> lapsed_;
  std::unordered_map<const Writers*, Reach> from_crowds_;
  std::set<std::string_view> shared_;
  std::map<std::string, std::map<std::string, std::set<std::string>>> found_;
};

}  // namespace flakecov
