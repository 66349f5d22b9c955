// A test that filters its own system calls or limits its address space may fail only because it is traced. It is known
// by failing twice with tracing, and then passing without.
#pragma once

#include "runner/judge/base_view.h"
#include "runner/judge/scan.h"

namespace flakecov {

// If the trial is such a test's, replaces its result by that of an untraced execution.
void run_untraced_if_needed(Trial& trial, Suite& suite, const BaseView& base, const Conditions& conditions);

}  // namespace flakecov
