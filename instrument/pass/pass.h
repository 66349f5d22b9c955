// Compares one unit with its base, and says where its probes go.
#pragma once

#include "instrument/pass/front/real_compiler.h"
#include "instrument/pass/plan/insertions.h"

namespace flakecov {

// All that the pass needs of the world.
struct PassSurroundings {
  const Session& session;
  const BaseFiles& files;
  RealCompiler compiler;
  // The real compiler's preprocessed text of the base or the head, where it may take other branches than Clang.
  std::function<std::optional<std::string>(const Unit& unit, bool as_base)> preprocess;
  SlotSource slots_for;
};

PassResult compare_with_base(PassRequest request, const PassSurroundings& surroundings);

}  // namespace flakecov
