#pragma once

#include "instrument/pass/plan/disputed_branches.h"
#include "instrument/pass/plan/insertions.h"

namespace flakecov {

struct Comparison {
  const Side& base;  // empty for a new unit
  const Side& head;
  const BaseFiles& view;
  const Session& session;
  const SlotSource& slots_for;
  std::optional<Change> everything;  // set if all of the unit counts as changed
  std::vector<DisputedBranch> disputed;
  bool flags_differ = false;
  bool only_bodies_differ = false;
  bool only_explains = false;  // see PassRequest
  bool is_partial = false;     // the sides lack some functions, all of which are the same on both
};

// Compares the sides, and turns every difference into probes, or into news for other units and for the program.
// Partial sides give nothing if a change must be followed to its users, which they may lack.
std::optional<PassResult> plan_probes(const Comparison& comparison);

}  // namespace flakecov
