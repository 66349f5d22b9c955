#pragma once

#include "instrument/pass/compare/pairing.h"

namespace flakecov {

// Walks the two sides of a function together from their entries, and stops each path at its first differing instruction
// (Rothermel and Harrold's safe test selection). A run that reaches none of those behaves as it did at the base. Fills
// in the pair's paths and differences.
void walk_in_lockstep(Pairing& pairing, SymbolPair& function);

}  // namespace flakecov
