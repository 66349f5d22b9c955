// Why a unit that Clang has compared may have other machine code where it has no probe. Whatever differs beyond these
// reasons is something that Clang cannot see, such as an attribute that only the real compiler heeds.
#pragma once

#include <optional>
#include <set>

#include "support/json.h"

namespace flakecov {

// Symbols go by their portable names: see symbol_names.h.
struct Explanations {
  std::set<std::string> covered;  // their changes are probed elsewhere, or they have only changed places
  std::set<std::string> moved;    // they hold a line number that has moved, or may inline a function that does
  bool only_bodies_differ = false;

  // The fingerprints are the base's and the head's, where the symbol has them.
  bool account_for(const std::string& name, std::optional<uint64_t> was, std::optional<uint64_t> is) const;
};
FLAKECOV_RECORD(Explanations, covered, moved, only_bodies_differ)

}  // namespace flakecov
