#pragma once

#include "instrument/records/pass_job.h"
#include "instrument/redirect/redirection.h"

namespace flakecov {

inline constexpr const char* prelude_name = "flakecov-prelude.h";

// Only an object compiled from rewritten text holds this name.
inline constexpr const char* probed_symbol = "__flakecov_probed";

// The header that defines the probe macros.
std::string prelude_text();

// Serves the files with their insertions. The sources also define the hit table, so that objects link with no runtime.
void serve_probed_text(Redirection& redirection, const std::set<Insertion>& insertions, const Words& sources);

}  // namespace flakecov
