// Who answers for the outcome of a runner's test: its cases, or the test itself.
#pragma once

#include "runner/judge/scan.h"

namespace flakecov {

// A property judges the program's whole output or status, which one case alone does not give.
bool is_judged_whole(const SuiteTest& test);

// A case called exit(0), so the runner saw a pass.
bool left_early_unnoticed(const Execution& execution);

// The runner is content, whatever became of the cases: WILL_FAIL, a pass expression, a script that expects a failure.
bool overrules_cases(const Execution& execution);

// Whether the failures of cases account for the runner's failure, with no room for a second, hidden one.
bool cases_explain(const Execution& execution, const Scan& scan);

// Whether the test does something after this process's last case that could fail too, such as a look for leaks.
bool may_check_after_cases(const Execution& execution, const FrameworkProcess& process);

}  // namespace flakecov
