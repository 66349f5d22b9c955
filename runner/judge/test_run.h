#pragma once

#include "analyzer/store.h"
#include "runner/build/build.h"
#include "support/error.h"

namespace flakecov {

struct JudgedRun {
  Run run;
  ExitStatus status = ExitStatus::ok;
  int runner_status = 0;  // what the test runner alone would have exited with, for --report-only
};

// Runs the tests of a built project, judges the failures, retries where the policy says so, and records the run.
JudgedRun test_project(const Settings& settings, Workspace& workspace, const BuiltProject& project, Store& store,
                       Progress& progress);

}  // namespace flakecov
