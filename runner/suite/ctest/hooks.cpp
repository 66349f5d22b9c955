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

Execution HookRunner::run(const Hook& hook, const Invocation& invocation) {
  if (!obstacle_.empty() || pending_interrupt() != 0) return unstarted_execution(hook.test, obstacle_);
  Environment environment = environment_;
  environment.insert(hook.environment.begin(), hook.environment.end());
  const fs::path files = launches_.fresh_path();
  LaunchFolder::run_guarded({launches_.launch_words(files, invocation), hook.test.directory, environment},
                            {.output_limit = 0});
  Execution execution = LaunchFolder::collect(files);
  execution.test = hook.test;
  if (execution.outcome != Outcome::passed) obstacle_ = hook.test.name + " failed before it";
  return execution;
}

}  // namespace flakecov
