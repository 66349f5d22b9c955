// A step of a build at the granularity of functions. Each source is compiled once, from its own text and through the
// user's launcher, and its object is fingerprinted. Only the link knows of the change.
#pragma once

#include "instrument/command/compiler_command.h"
#include "instrument/records/session.h"

namespace flakecov {

// Completes the records, one for each of the command's units, and `link` if the command links. Returns the exit status.
int run_machine_code_step(const CompilerCommand& command, const Session& session, const StateFolder& state,
                          std::vector<UnitRecord>& records, LinkRecord& link);

}  // namespace flakecov
