// What the comparison of a unit with its base finds.
#pragma once

#include <cstdint>

#include "support/change.h"

namespace flakecov {

// A hit on `slot` means that the change ran. Several probes may share a slot.
struct Probe {
  uint32_t slot = 0;
  Change change;
  std::string file;  // where the probe stands, which for a changed class or table is where it is used
  int line = 0;

  auto operator<=>(const Probe&) const = default;
};
FLAKECOV_RECORD(Probe, slot, change, file, line)

// A change in what a test's registration refers to, such as its fixture. It belongs to the cases that are defined on
// these lines or whose name starts with `name_prefix`. If no case of the program fits, it belongs to all of them.
struct TestBinding {
  Change change;
  std::string file;  // a real path
  int first_line = 0;
  int last_line = 0;
  std::string name_prefix;  // may be empty

  auto operator<=>(const TestBinding&) const = default;
};
FLAKECOV_RECORD(TestBinding, change, file, first_line, last_line, name_prefix)

}  // namespace flakecov
