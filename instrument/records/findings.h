// What the comparison of a unit with its base finds.
#pragma once

#include <cstdint>
#include <map>
#include <set>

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

// Names a place for a probe in the same way in every unit that includes its file.
using SiteKey = std::string;

// A changed symbol that other units can see.
struct SymbolChange {
  Change change;
  // Where an inline function is probed: the linker may keep any unit's copy, so all need the same probes. If there are
  // none, the symbol could take no probe, and whatever refers to it has changed.
  std::set<SiteKey> sites;
  bool mergeable = false;  // each unit that uses it may hold a copy
  // A new function with a probe at its entry. It is news only to code that tests, through a weak reference, if it
  // exists.
  bool only_exists = false;

  auto operator<=>(const SymbolChange&) const = default;
};
FLAKECOV_RECORD(SymbolChange, change, sites, mergeable, only_exists)

using SymbolChanges = std::map<std::string, SymbolChange>;

// Whether it says more than what is known of that symbol.
bool is_news_to(const SymbolChange& news, const SymbolChanges& known, const std::string& name);

// Adds it if so, and returns whether it did.
bool add_symbol_change(SymbolChanges& known, const std::string& name, const SymbolChange& news);

struct Findings {
  std::set<Probe> probes;
  std::set<Change> program_changes;  // they reach every test of a program that holds the unit
  std::set<TestBinding> bindings;
  std::set<Doubt> doubts;
  SymbolChanges exported;
  SymbolChanges applied;       // the changes from other units that the comparison took into account
  bool compared = false;       // in full, so that `relies_on` is known
  std::set<size_t> relies_on;  // std::hash of each outside symbol that unchanged code refers to
};
FLAKECOV_RECORD(Findings, probes, program_changes, bindings, doubts, exported, applied, compared, relies_on)

}  // namespace flakecov
