#pragma once

#include "instrument/command/compiler_command.h"
#include "instrument/records/session.h"

namespace flakecov {

// Links with our additions: entry probes, the runtime and a listener. Whatever of these does not link is left out.
// `own_units` are those that the same command has compiled. Returns the exit status.
int run_link_step(const CompilerCommand& command, const Session& session, const StateFolder& state,
                  const std::vector<UnitRecord>& own_units, LinkRecord& link);

}  // namespace flakecov
