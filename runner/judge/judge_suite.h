#pragma once

#include "runner/judge/test_run.h"
#include "runner/suite/suite.h"

namespace flakecov {

// Is told what a round of tests wrote, and returns the project as it then stands.
using AfterTests = std::function<BuiltProject(const std::set<std::string>& written)>;

// See Workspace::refine().
using Refine = std::function<void(BuiltProject& project, const FailureHits& hits)>;

// test_project(), for any suite.
JudgedRun judge_suite(const Settings& settings, const BuiltProject& built, Suite& suite, Store& store,
                      Progress& progress, const AfterTests& after_tests, const Refine& refine = {});

}  // namespace flakecov
