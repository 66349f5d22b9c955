#pragma once

#include "instrument/records/pass_job.h"
#include "instrument/redirect/redirection.h"

namespace flakecov {

inline constexpr const char* prelude_name = "flakecov-prelude.h";

// Only an object compiled from rewritten text holds this name.
inline constexpr const char* probed_symbol = "__flakecov_probed";

// The header that defines the probe macros, and the part of the hit table that these probes use.
std::string prelude_text(const std::set<Insertion>& insertions, bool needs_symbols);

// Serves the files with their insertions. The source also defines `probed_symbol`.
void serve_probed_text(Redirection& redirection, const std::set<Insertion>& insertions, const std::string& source);

}  // namespace flakecov
