// The commands of CTEST_CUSTOM_PRE_TEST and CTEST_CUSTOM_POST_TEST. CTest would run them untraced and in the shadow, so
// we run them, as tests that are added to every round.
#pragma once

#include "runner/suite/ctest/listing.h"

namespace flakecov {

enum class HookTime { before_tests, after_tests };

struct Hook {
  HookTime time = HookTime::before_tests;
  SuiteTest test;
  Environment environment;
};

// The hooks in their order. Each test and hook gets all that runs before it as a prerequisite.
std::vector<Hook> add_hooks(std::vector<CTestEntry>& entries, const GlobalSettings& global,
                            const SharedVariables& after_listing, const fs::path& build_dir);

// One round's worth. As under CTest, nothing runs after a hook that failed.
class HookRunner {
 public:
  HookRunner(LaunchFolder& launches, Environment environment)
      : launches_(launches), environment_(std::move(environment)) {}

  Execution run(const Hook& hook, const Invocation& invocation);

  // Why nothing more may run; empty if it may.
  const std::string& obstacle() const { return obstacle_; }

 private:
  LaunchFolder& launches_;
  Environment environment_;
  std::string obstacle_;
};

}  // namespace flakecov
