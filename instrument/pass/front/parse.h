#pragma once

#include "instrument/pass/front/clang_flags.h"
#include "instrument/pass/side.h"

namespace flakecov {

enum class Extent {
  whole,
  without_library,  // the standard library's functions are only declared, and those of edited files are all emitted
};

struct ParseOptions {
  const RealCompiler& compiler;
  const Session& session;
  const BaseFiles& view;
  Fidelity fidelity = Fidelity::disguised;
  Extent extent = Extent::whole;
};

// Compiles a unit to unoptimised IR with its sites marked. With `as_base`, it reads the files as they were.
std::unique_ptr<Side> parse_side(const Unit& unit, const ParseOptions& options, bool as_base);

}  // namespace flakecov
