// Picks the tests to stress. Each candidate first runs once under its runner, which shows its cases, their times and
// the changes that they reach. That run is not counted.
#pragma once

#include "runner/build/build.h"
#include "runner/stress/repeater.h"

namespace flakecov {

struct Survey {
  std::vector<Subject> subjects;
  std::vector<StressResult> unrunnable;  // they skipped, or could not be started
};

Survey survey_tests(const Settings& settings, const StressOptions& options, const BuiltProject& project,
                    const Store& store, Suite& suite, Workspace& workspace);

}  // namespace flakecov
