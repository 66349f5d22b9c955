#pragma once

#include <compare>
#include <string>

#include "support/json.h"

namespace flakecov {

// One thing that differs from the base and that a test can run, read or contain. Every stage speaks of changes.
struct Change {
  std::string file;  // relative to the repository's root where it lies inside; empty if it has no file
  int line = 0;      // 0 for a whole file
  // statement, function, class, start-up, edit, moved-line, flags, link, system-library, file or test-definition
  std::string kind;
  std::string detail;  // why it counts as changed, as a phrase for people
  bool weak = false;   // it probably changes nothing, so running it makes a failure likely-flaky and not suspect

  auto operator<=>(const Change&) const = default;
};
FLAKECOV_RECORD(Change, file, line, kind, detail, weak)

// A piece of missing evidence.
struct Doubt {
  std::string code;    // a short, countable name, such as "unparsed-unit"
  std::string reason;  // what is missing
  std::string remedy;  // what the user can do

  auto operator<=>(const Doubt&) const = default;
};
FLAKECOV_RECORD(Doubt, code, reason, remedy)

}  // namespace flakecov
