// With a section for each function and variable, --gc-sections would drop more than it does in a plain build. So the
// sections that the compiler would have made as one get relocations of no effect to each other, and are kept or dropped
// together. Zeroed data cannot hold relocations, and is left apart.
#pragma once

#include "instrument/objects/object.h"

namespace flakecov {

// What the user's own flags would have left together.
struct SplitSections {
  bool code = false;
  bool data = false;
};

// Returns whether it tied any.
bool tie_sections(Object& object, SplitSections split);

}  // namespace flakecov
