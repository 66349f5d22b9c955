#pragma once

#include "runner/suite/execution.h"

namespace flakecov {

// `log` is a trace's start, from its header to its cursor, and `table` the slots in use. Any bytes will do: what cannot
// be trusted is reported as damage. A case that never finished is given as crashed.
Trace parse_trace(std::string_view log, std::string_view table);

Trace read_trace(const fs::path& path);

}  // namespace flakecov
