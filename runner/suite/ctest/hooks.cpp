#include "runner/suite/ctest/hooks.h"

#include "runner/suite/case_timeline.h"

namespace flakecov {

std::vector<Hook> add_hooks(std::vector<CTestEntry>& entries, const GlobalSettings& global,
                            const SharedVariables& after_listing, const fs::path& build_dir) {
  std::vector<Hook> hooks;
  Words earlier;
  const auto add = [&](HookTime time, const std::string& stem, const std::vector<Words>& commands,
                       const SharedVariables& variables) {
    for (size_t at = 0; at < commands.size(); ++at) {
      const SuiteTest test{.name = numbered_name(stem, at + 1),
                           .command = commands[at],
                           .directory = build_dir,
                           .environment = variables.compared,
                           .properties = global.compared,
                           .prerequisites = earlier};
      hooks.push_back({time, test, variables.values});
      earlier.push_back(test.name);
    }
  };
  add(HookTime::before_tests, "CTEST_CUSTOM_PRE_TEST", global.custom.pre_test, global.variables);
  for (CTestEntry& entry : entries) append(entry.test.prerequisites, earlier);
  // Such a hook may judge the tests by CTest's log, which no trace ties to them.
  for (const CTestEntry& entry : entries) earlier.push_back(entry.test.name);
  add(HookTime::after_tests, "CTEST_CUSTOM_POST_TEST", global.custom.post_test, after_listing);
  return hooks;
}

void HookRunner::run(HookTime time) {
  for (size_t index = 0; index < hooks_.size(); ++index) {
    const Hook& hook = hooks_[index];
    if (hook.time != time) continue;
    if (!wanted_.contains(index)) wanted_.emplace(index, Invocation{hook.test.command});
    bool has_failed = false;
    for (auto [wanted, end] = wanted_.equal_range(index); wanted != end; ++wanted) {
      const auto ran = executions_.emplace(index, run_one(hook, wanted->second));
      has_failed = has_failed || ran->second.outcome != Outcome::passed;
    }
    if (has_failed && obstacle_.empty()) obstacle_ = hook.test.name + " failed before it";
  }
}

Execution HookRunner::run_one(const Hook& hook, const Invocation& invocation) {
  if (!obstacle_.empty() || pending_interrupt() != 0) return unstarted_execution(hook.test, obstacle_);
  Environment environment = environment_;
  environment.insert(hook.environment.begin(), hook.environment.end());
  const fs::path files = launches_.fresh_path();
  LaunchFolder::run_guarded({launches_.launch_words(files, invocation), hook.test.directory, environment},
                            {.output_limit = 0});
  Execution execution = LaunchFolder::collect(files);
  execution.test = hook.test;
  return execution;
}

}  // namespace flakecov
