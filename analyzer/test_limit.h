#pragma once

#include <cstddef>

#include "support/error.h"

namespace flakecov {

// A run is judged in memory, and stored as one record.
inline void check_test_count(size_t count) {
  if (count > 1'000'000) throw Error("a run may have at most 1,000,000 test cases; divide them among several runs");
}

}  // namespace flakecov
