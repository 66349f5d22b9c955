#pragma once

#include "instrument/pass/plan/disputed_branches.h"

namespace flakecov {

struct Comparison {
  const Side& base;  // empty for a new unit
  const Side& head;
  const BaseFiles& view;
  const Session& session;
  const StateFolder& state;
  std::optional<Change> everything;  // set if all of the unit counts as changed
  std::vector<DisputedBranch> disputed;
  SymbolChanges elsewhere;  // what other units have found
  bool flags_differ = false;
  bool is_partial = false;  // the sides lack some functions, all of which are the same on both
};

// Compares the sides, and turns every difference into probes, or into news for other units and for the program.
// Partial sides give nothing if a change must be followed to its users, which they may lack.
std::optional<PassResult> plan_probes(const Comparison& comparison);

}  // namespace flakecov
