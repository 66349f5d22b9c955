#pragma once

#include "analyzer/reports/stress_report.h"
#include "runner/build/build.h"
#include "runner/stress/options.h"

namespace flakecov {

// Builds the project, repeats the chosen tests, looks for the cause of each failure, and records the result. An
// interrupt keeps what was counted so far.
StressReport stress_project(const Settings& settings, const StressOptions& options, Workspace& workspace, Store& store,
                            Progress& progress);

}  // namespace flakecov
