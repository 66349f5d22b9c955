#pragma once

#include "support/text.h"

namespace flakecov {

// The flags of a link, with each option that -Wl or -Xlinker forwards as a word of its own. The options that name a run
// path, a soname or a side file are spelt -name=value.
Words split_link_flags(const Words& flags);

// Whether such a word names a file that the linker writes beside its output.
inline bool names_side_file(const std::string& flag) {
  return flag.starts_with("-Map=") || flag.starts_with("-dependency-file=");
}

}  // namespace flakecov
