// What lets a failure through that its verdict would block: --allow, the quarantine and probation.
#pragma once

#include "runner/judge/target_branch.h"

namespace flakecov {

void apply_excuses(Run& run, const Settings& settings, GatePolicy gate, const Store& store, TargetBranch& target);

}  // namespace flakecov
