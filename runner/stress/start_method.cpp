#include "runner/stress/start_method.h"

#include <algorithm>
#include <cmath>

#include "runner/judge/schedule.h"
#include "runner/suite/ctest/shadow.h"

namespace flakecov {
namespace {

std::string program_run_by(const SuiteTest& test) { return real_path(test.directory / test.command.at(0)); }

bool needs_runner(const Execution& execution, const Settings& settings, const BuiltProject& project) {
  const SuiteTest& test = execution.test;
  if (!settings.test_command.empty() || project.system == "command") return module_run_by(test, project) == nullptr;
  const Words arguments = project.system == "cmake" ? ctest_run_arguments(settings.test_args) : settings.test_args;
  // gtest_discover_tests() sets an expression for skips, which the listener reports too.
  const auto decides = [&](const auto& property) {
    return property.first != "ENVIRONMENT_MODIFICATION" && property.first != "SKIP_RETURN_CODE" &&
           !(property.first == "protocol" && (property.second == "exitcode" || property.second == "gtest")) &&
           !(property.first == "SKIP_REGULAR_EXPRESSION" && is_discovered_case(test));
  };
  return !arguments.empty() || test.is_exclusive || !test.prerequisites.empty() ||
         std::ranges::any_of(test.properties, decides) ||
         (execution.outcome != Outcome::timed_out && is_failure(execution.outcome) != (execution.exit_code != 0));
}

int skip_status_of(const SuiteTest& test) {
  constexpr int meson_skip_status = 77;
  const auto code = test.properties.find("SKIP_RETURN_CODE");
  if (code != test.properties.end()) return std::atoi(code->second.c_str());
  return test.properties.contains("protocol") ? meson_skip_status : -1;
}

}  // namespace

const Module* module_run_by(const SuiteTest& test, const BuiltProject& project) {
  const auto found = std::ranges::find(project.modules, program_run_by(test), &Module::path);
  return found != project.modules.end() ? &*found : nullptr;
}

Subject subject_of(const Execution& execution, const Settings& settings, const BuiltProject& project,
                   double timeout_seconds) {
  constexpr double least_timeout = 60;
  constexpr double slowest_factor = 30;
  const Module* module = module_run_by(execution.test, project);
  Subject subject{.test = execution.test,
                  .seconds = execution.seconds,
                  .program = program_run_by(execution.test),
                  .is_direct = !needs_runner(execution, settings, project),
                  .is_forkable = module != nullptr && !module->is_static,
                  .skip_status = skip_status_of(execution.test)};
  subject.doubts_directness =
      subject.is_direct && execution.outcome == Outcome::passed &&
      (project.system == "meson" || fs::exists(fs::path(project.build_dir) / "CTestCustom.cmake"));
  double& limit = subject.test.timeout_seconds;
  if (limit == 0) limit = timeout_seconds;
  if (limit == 0) limit = std::max(least_timeout, std::ceil(slowest_factor * subject.seconds));
  return subject;
}

}  // namespace flakecov
