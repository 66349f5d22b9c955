#pragma once

#include "instrument/command/compiler_command.h"
#include "instrument/records/session.h"
#include "support/process.h"

namespace flakecov {

// Runs one compile or link, with probes where the change calls for them, and records it. Returns the exit status. If it
// returns nothing, the step is not recorded and the caller must run the command as it was given.
std::optional<int> run_build_step(const CompilerCommand& command, const StateFolder& state);

}  // namespace flakecov
