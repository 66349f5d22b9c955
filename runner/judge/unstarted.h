// What a failed test got to at the base, and did not get to now. A flake must not hide a regression behind it.
#pragma once

#include "runner/judge/base_view.h"
#include "runner/judge/observation.h"
#include "runner/judge/path_history.h"

namespace flakecov {

// The code of the one doubt that a retry can lift.
inline constexpr std::string_view stopped_early = "stopped-early";

class Unstarted {
 public:
  Unstarted(const Settings& settings, const BuiltProject& project, const BaseView& base, const PathHistory& history,
            const Fingerprints& fingerprints, ModuleMap& modules, Catalog& catalog);

  // The programs of the user's test command are tests in all but name. Each that may hold a change gives a doubt.
  Reach programs_of(const Observation& whole);

  // For the schedule.
  std::set<std::string> steps_taken(const Trial& trial, const Scan& scan) const;

  // A doubt for each changed file or program that any test got to at the base, and did not now. And one if it reached a
  // change and left out any program, which may be what checks the result.
  Reach steps_of(const Observation& whole);

  // The cases in those programs that were built and did not start.
  std::set<TestId> cases_of(const Observation& whole);

  // The tests that the user's command starts (Automake's), but for those in `ran`.
  std::set<std::string> tests_of(const Execution& command, const Schedule& ran) const;

 private:
  std::string step_of(const std::string& path) const { return fingerprints_.of_file(path).substr(0, 12); }
  size_t stopped_before(const std::string& what);

  const Settings& settings_;
  const BuiltProject& project_;
  const BaseView& base_;
  const PathHistory& history_;
  const Fingerprints& fingerprints_;
  ModuleMap& modules_;
  Catalog& catalog_;
  bool code_changed_;
};

}  // namespace flakecov
