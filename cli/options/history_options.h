// The settings of the commands that read the history.
#pragma once

#include "analyzer/history/policy.h"
#include "cli/options/option.h"

namespace flakecov {

// [gate]
void add_gate_options(Options& options, GatePolicy& gate);

// The thresholds of [alerts].
void add_alert_options(Options& options, AlertPolicy& alerts);

// --window 7|30|90
void add_window_option(Options& options, int& days);

}  // namespace flakecov
