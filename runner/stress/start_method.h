// How a test can be started again and again: forked, directly, or only through its runner.
#pragma once

#include "runner/stress/subject.h"

namespace flakecov {

// Null if the test's command is no program of the build.
const Module* module_run_by(const SuiteTest& test, const BuiltProject& project);

// All that one execution under the runner tells. `timeout_seconds` is for a test with no limit of its own, and may be
// 0.
Subject subject_of(const Execution& execution, const Settings& settings, const BuiltProject& project,
                   double timeout_seconds);

}  // namespace flakecov
