#pragma once

#include "instrument/objects/object.h"

namespace flakecov {

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// A function's entry in .eh_frame, and the common entry that it builds on, without their lengths and links.
struct UnwindEntry {
  ByteRange own;  // it starts with the function's address
  ByteRange common;
};

// Throws UnusableObject.
std::vector<UnwindEntry> read_unwind_table(std::string_view table);

}  // namespace flakecov
