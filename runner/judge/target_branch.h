// --allow still-failing excuses what is broken on the branch that a change is to be merged into, and not what an
// earlier push of the same change broke.
#pragma once

#include "analyzer/store.h"
#include "runner/build/built_project.h"
#include "runner/settings.h"

namespace flakecov {

class TargetBranch {
 public:
  // Reads the results of the newest commit that the base shares with the target branch.
  TargetBranch(const Settings& settings, const BuiltProject& project, const Repository& repository, const Store& store);

  // Why the test is not excused; empty if it is broken on the target branch.
  std::string objection(const TestId& test) const;

 private:
  std::string name_;  // empty if there is none
  std::optional<Baseline> results_;
};

}  // namespace flakecov
