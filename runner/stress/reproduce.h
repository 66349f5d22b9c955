#pragma once

#include "runner/stress/diagnosis.h"

namespace flakecov {

// A shell command that needs no flakecov, shows the framework's own output, and stops at the first failure. It starts
// the test through its runner where it must, or where it would hold values of the test's variables and may not.
std::string reproducing_command(Suite& suite, const Subject& subject, const Trigger& trigger, bool timed_out,
                                bool may_hold_values);

}  // namespace flakecov
