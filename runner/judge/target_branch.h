// Tells what is broken, or quarantined, on the branch that a change is to be merged into, from what an earlier push of
// the same change brought.
#pragma once

#include "analyzer/history/quarantine.h"
#include "analyzer/store.h"
#include "runner/build/built_project.h"
#include "runner/settings.h"

namespace flakecov {

// Nothing is read until it is asked for.
class TargetBranch {
 public:
  TargetBranch(const Settings& settings, const BuiltProject& project, const Repository& repository, const Store& store)
      : settings_(settings), project_(project), repository_(repository), store_(store) {}

  // Whether the test is known not to be broken on the target branch.
  bool is_broken_only_here(const TestId& test);

  // Why --allow still-failing does not excuse this failure; empty if it does.
  std::string objection(const TestResult& test);

  // The entries that were there before the change.
  std::vector<QuarantineEntry> earlier_quarantine();

 private:
  // Of the newest commit that the base shares with the target branch.
  const std::optional<Baseline>& results();
  const BaseResult* failure_of(const TestId& test);

  const Settings& settings_;
  const BuiltProject& project_;
  const Repository& repository_;
  const Store& store_;
  bool is_read_ = false;
  std::string name_;  // empty if there is none
  std::optional<Baseline> results_;
};

}  // namespace flakecov
