// The linker is asked what it reads, since only it knows which libraries and archive members a command comes to.
#pragma once

#include "instrument/command/compiler_command.h"

namespace flakecov {

// The output and the flags, with the scripts and lists that the flags name as its first inputs.
LinkRecord describe_link(const CompilerCommand& command);

Words link_trace_flags();

// Adds the inputs that a linker printed under those flags, but for `ours`. Returns the rest of what it printed.
std::string read_link_trace(std::string_view printed, const Words& ours, LinkRecord& link);

}  // namespace flakecov
