#include "runner/build/tree_guard.h"

#include <algorithm>
#include <utility>

namespace flakecov {
namespace {

void note_tree_change(BuiltProject& project, const std::string& change) {
  if (!project.tree_change.empty()) return;
  project.tree_change = change;
  project.dirty = true;
  project.notes.push_back("This run is no base, since " + change + " while it ran.");
  project.doubts.push_back({"tree-changed", change + " during the run", "Leave the work tree alone, and run again."});
}

}  // namespace

void TreeGuard::check_after_build(BuiltProject& project) {
  const TreeState before = std::exchange(state_, tree_.state());
  if (state_.commit != project.commit || state_.moves != before.moves) note_tree_change(project, "HEAD moved");
}

void TreeGuard::check_after_tests(BuiltProject& project, const std::set<std::string>& written, const Session& session) {
  const TreeState before = std::exchange(state_, tree_.state());
  if (state_.commit != before.commit || state_.moves != before.moves) note_tree_change(project, "HEAD moved");
  std::vector<std::pair<std::string, std::string>> edits;
  std::ranges::set_symmetric_difference(state_.edits, before.edits, std::back_inserter(edits));
  for (const auto& [path, hash] : edits) {
    if (!written.contains(path)) note_tree_change(project, session.display_path(path) + " was edited");
  }
}

}  // namespace flakecov
