#pragma once

#include "instrument/command/compiler_command.h"
#include "instrument/records/session.h"

namespace flakecov {

// The object that reports the cases of the program's test framework, if it uses one. It is compiled once for each
// framework header and set of flags. `own_units` are those that the link command compiles itself.
std::optional<std::string> listener_for(const CompilerCommand& link, const std::vector<UnitRecord>& own_units,
                                        const Session& session, const StateFolder& state);

}  // namespace flakecov
