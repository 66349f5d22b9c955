#include "runner/build/base_choice.h"

namespace flakecov {

void choose_base(const Settings& settings, const Repository& repository, const Store& store, BuiltProject& project) {
  const bool is_named = !settings.base.empty();
  const std::set<std::string> candidates =
      is_named ? std::set{repository.resolve(settings.base)} : store.base_commits(project.configuration);
  if (candidates.empty()) return;
  if (is_named) project.base = *candidates.begin();

  // HEAD has no change to judge if the work tree equals it, so it is then only the last resort.
  constexpr int farthest_named_base = 10'000;
  repository.walk_ancestors(project.commit, [&](const std::string& ancestor, int distance) {
    if (!candidates.contains(ancestor)) return !is_named || distance < farthest_named_base;
    project.base = ancestor;
    project.base_distance = distance;
    return distance == 0 && !is_named && !project.dirty && candidates.size() > 1;
  });
  if (project.base.empty()) {
    project.notes.emplace_back(
        repository.is_shallow()
            ? "The store has results, but for no commit of this shallow clone. `git fetch --deepen=100` may reach one."
            : "The store has results, but for no ancestor of this commit.");
  }
}

}  // namespace flakecov
