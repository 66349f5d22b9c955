#pragma once

#include "instrument/pass/front/real_compiler.h"

namespace flakecov {

enum class Fidelity {
  disguised,  // our files see the real compiler's macros
  lenient,    // they see Clang's, machine flags are dropped, and the real compiler's own headers are a last resort
};

// The command with which Clang reads the unit as the real compiler does. Only flags that are known to be harmless reach
// it, as those of a base come from the store.
Words clang_flags(const Unit& unit, const RealCompiler& compiler, Fidelity fidelity);

}  // namespace flakecov
