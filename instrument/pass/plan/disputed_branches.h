// Despite its disguise, Clang may take another branch of an #if than the real compiler does, as over __has_builtin. The
// comparison of IR is blind to what only the real compiler reads, so those branches are compared as text.
#pragma once

#include "instrument/pass/front/real_compiler.h"
#include "instrument/pass/side.h"

namespace flakecov {

struct DisputedBranch {
  Place place;          // in the head
  bool edited = false;  // else it is as it was, but may use something that has changed
};

struct SideAsPreprocessed {
  const Side& side;
  const PreprocessedLines& real_lines;
};

std::vector<DisputedBranch> disputed_branches(const SideAsPreprocessed& base, const SideAsPreprocessed& head,
                                              const BaseFiles& view);

}  // namespace flakecov
