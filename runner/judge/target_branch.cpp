#include "runner/judge/target_branch.h"

#include <fmt/format.h>

#include "analyzer/reports/digest.h"
#include "analyzer/verdict.h"

namespace flakecov {
namespace {

// A branch that the user or the CI service names is never replaced by a guess.
Words target_candidates(const Settings& settings) {
  std::string named = settings.target;
  for (const char* variable : {"GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CHANGE_TARGET",
                               "SYSTEM_PULLREQUEST_TARGETBRANCH", "CI_DEFAULT_BRANCH"}) {
    if (named.empty()) named = replace_all(environment_value(variable), "refs/heads/", "");
  }
  if (!named.empty()) return {"origin/" + named, named};
  return {"origin/HEAD", "origin/main", "origin/master", "main", "master"};
}

}  // namespace

TargetBranch::TargetBranch(const Settings& settings, const BuiltProject& project, const Repository& repository,
                           const Store& store) {
  constexpr int farthest = 10'000;
  std::optional<std::string> tip;
  for (const std::string& candidate : target_candidates(settings)) {
    tip = repository.try_resolve(candidate);
    if (!tip) continue;
    name_ = candidate;
    break;
  }
  if (!tip || project.base.empty()) return;
  const std::set<std::string> recorded = store.base_commits(project.configuration);
  std::set<std::string> on_target;
  repository.walk_ancestors(*tip, [&](const std::string& commit, int distance) {
    if (recorded.contains(commit)) on_target.insert(commit);
    return distance < farthest && commit != project.base;
  });
  repository.walk_ancestors(project.base, [&](const std::string& commit, int distance) {
    if (on_target.contains(commit)) results_ = store.baseline(commit, project.configuration, project.options);
    return distance < farthest && !results_;
  });
}

std::string TargetBranch::objection(const TestId& test) const {
  if (name_.empty()) return "the target branch was not found; fetch it, or name it with --target";
  if (!results_) return fmt::format("the store has no results for a commit that the base shares with {}", name_);
  const auto found = results_->tests.find(test);
  if (found != results_->tests.end() &&
      standing_at_base(found->second.outcome, found->second.verdict) == AtBase::failed) {
    return {};
  }
  return fmt::format("it is not broken on {} (at {})", name_, short_commit(results_->commit));
}

}  // namespace flakecov
