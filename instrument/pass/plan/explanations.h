// What a comparison says about machine code, for the floor under its probes and for the lines behind an entry probe.
#pragma once

#include "instrument/pass/plan/placement.h"

namespace flakecov {

// Whether every edit of the unit's files lies inside the body of a plain function, on both sides.
bool only_bodies_differ(const Side& base, const Side& head, const Words& inputs, const BaseFiles& view);

Explanations explain(const Side& base, const Side& head, Pairing& pairing, const Placement& placement);

// For each function and variable, by its portable name: its strongest change, or that of the nearest function that it
// may inline. One in a system header has no file.
std::map<std::string, Change> find_causes(const Side& head, Pairing& pairing, Placement& placement);

}  // namespace flakecov
