#include "runner/judge/target_branch.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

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

const std::optional<Baseline>& TargetBranch::results() {
  if (std::exchange(is_read_, true)) return results_;
  constexpr int farthest = 10'000;
  std::optional<std::string> tip;
  for (const std::string& candidate : target_candidates(settings_)) {
    tip = repository_.try_resolve(candidate);
    if (!tip) continue;
    name_ = candidate;
    break;
  }
  if (!tip || project_.base.empty()) return results_;

  const std::set<std::string> recorded = store_.base_commits(project_.configuration);
  std::set<std::string> on_target;
  repository_.walk_ancestors(*tip, [&](const std::string& commit, int distance) {
    if (recorded.contains(commit)) on_target.insert(commit);
    return distance < farthest && commit != project_.base;
  });
  repository_.walk_ancestors(project_.base, [&](const std::string& commit, int distance) {
    if (on_target.contains(commit)) results_ = store_.baseline(commit, project_.configuration, project_.options);
    return distance < farthest && !results_;
  });
  return results_;
}

const BaseResult* TargetBranch::failure_of(const TestId& test) {
  if (!results()) return nullptr;
  const auto found = results_->tests.find(test);
  const bool failed = found != results_->tests.end() &&
                      standing_at_base(found->second.outcome, found->second.verdict) == AtBase::failed;
  return failed ? &found->second : nullptr;
}

bool TargetBranch::is_broken_only_here(const TestId& test) { return results() && failure_of(test) == nullptr; }

std::string TargetBranch::objection(const TestResult& test) {
  const BaseResult* then = failure_of(test.id);
  if (name_.empty()) return "the target branch was not found; fetch it, or name it with --target";
  if (!results_) return fmt::format("the store has no results for a commit that the base shares with {}", name_);
  const std::string there = fmt::format("on {} (at {})", name_, short_commit(results_->commit));
  if (then == nullptr) return "it is not broken " + there;
  const auto is_strong = [](const Change& change) { return !change.weak; };
  // What an earlier push of this branch changed is no part of this run's evidence.
  const bool is_unreached = test.changes.empty() && test.indirect.empty() && results_->commit == project_.base;
  if (!is_unreached && !then->failed_with(first_failure(test).message)) return "it fails in another way than " + there;
  if (std::ranges::any_of(test.changes, is_strong) && !then->is_steady) {
    return "it reached a change, and its one failure " + there + " may have been chance";
  }
  return {};
}

std::vector<QuarantineEntry> TargetBranch::earlier_quarantine() {
  const std::string& commit = results() ? results_->commit : project_.base;
  try {
    return parse_quarantine_text(repository_.contents_at(commit, std::string(quarantine_file_name)).value_or(""));
  } catch (const Error&) {
    return {};  // the change may be what mends the file
  }
}

}  // namespace flakecov
