// A run speaks for its commit only if the work tree stayed as it was. Otherwise it is no base, and its failures are in
// doubt.
#pragma once

#include "runner/build/built_project.h"
#include "runner/build/work_tree.h"

namespace flakecov {

class TreeGuard {
 public:
  explicit TreeGuard(WorkTree& tree) : tree_(tree), state_{.moves = tree.head_moves()} {}

  // As it was at the last check.
  const TreeState& state() const { return state_; }
  void look() { state_ = tree_.state(); }

  // A build may rewrite tracked files, so edits are left for the manifest to record.
  void check_after_build(BuiltProject& project);
  void check_after_tests(BuiltProject& project, const std::set<std::string>& written, const Session& session);

 private:
  WorkTree& tree_;
  TreeState state_;
};

}  // namespace flakecov
