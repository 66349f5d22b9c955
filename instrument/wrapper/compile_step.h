#pragma once

#include "instrument/command/compiler_command.h"
#include "instrument/records/session.h"

namespace flakecov {

// Compiles the one source of the command, with statement probes if Clang is to compare it, and fills in its record.
// Returns the exit status.
int run_compile_step(const CompilerCommand& command, const Session& session, const StateFolder& state,
                     UnitRecord& record);

}  // namespace flakecov
