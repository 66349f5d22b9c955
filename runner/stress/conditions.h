// The circumstances that a test is repeated under. None needs root, and a shell can set up each.
#pragma once

#include "runner/settings.h"
#include "runner/stress/options.h"
#include "support/process.h"

namespace flakecov {

struct Condition {
  std::string name = "as it is";
  std::string cause;        // of a failure that it brings about when the test runs alone; empty if it cannot
  Environment environment;  // the test's own settings override it
  Words wrapper;            // a command that the test is started through
  int workers = 1;          // copies at a time
  int spinners = 0;         // busy threads beside them
  bool limits_cores = false;
  bool limits_memory = false;
};

// The cores that this process may use.
std::vector<int> usable_cores();

// What --vary takes.
Words variation_names();

// The plain condition first. Locales that the system lacks are compiled into `folder`.
std::vector<Condition> conditions_of(const Recipe& recipe, const fs::path& folder, Words& notes);

Condition one_core();
Condition contention();
Condition filled_heap(int pattern = 165);

}  // namespace flakecov
