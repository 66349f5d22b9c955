#pragma once

#include "instrument/pass/front/clang_flags.h"
#include "instrument/pass/side.h"

namespace flakecov {

// Compiles a unit to unoptimised IR with its sites marked. With `base`, it reads the files as they were.
std::unique_ptr<Side> parse_side(const Unit& unit, const RealCompiler& compiler, Fidelity fidelity,
                                 const Session& session, const BaseFiles* base);

}  // namespace flakecov
