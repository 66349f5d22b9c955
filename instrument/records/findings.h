// What the comparison of a unit with its base finds.
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "instrument/objects/explanations.h"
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

// A changed symbol that other units can see.
struct SymbolChange {
  Change change;
  bool mergeable = false;  // each unit that uses it may hold a copy
  // An inline function with probes in it. It is news only to other copies, which the linker may keep instead. A symbol
  // without probes is news to whatever refers to it.
  bool is_probed = false;
  // A new function with a probe at its entry. It is news only to code that tests, through a weak reference, if it
  // exists.
  bool only_exists = false;

  auto operator<=>(const SymbolChange&) const = default;
};
FLAKECOV_RECORD(SymbolChange, change, mergeable, is_probed, only_exists)

using SymbolChanges = std::map<std::string, SymbolChange>;

// Whether it says more than what is known of that symbol.
bool is_news_to(const SymbolChange& news, const SymbolChanges& known, const std::string& name);

// Adds it if so, and returns whether it did.
bool add_symbol_change(SymbolChanges& known, const std::string& name, const SymbolChange& news);

// The function or variable whose machine code is behind a change.
struct ChangedDefinition {
  Change change;
  std::string name;             // its portable one
  uint64_t key = 0;             // in tables of fingerprints
  bool is_provisional = false;  // the base's fingerprints are inexact, so it may be as it was
  bool is_exported = false;     // in other objects, its change may stand for further ones too
  std::string object;           // this and the next name its unit
  std::string source;

  auto operator<=>(const ChangedDefinition&) const = default;
};
FLAKECOV_RECORD(ChangedDefinition, change, name, key, is_provisional, is_exported, object, source)

struct Findings {
  std::set<Probe> probes;
  std::set<Change> program_changes;  // they reach every test of a program that holds the unit
  std::set<TestBinding> bindings;
  std::set<Doubt> doubts;
  SymbolChanges exported;
  bool compared = false;  // by Clang
  Explanations explanations;
};
FLAKECOV_RECORD(Findings, probes, program_changes, bindings, doubts, exported, compared, explanations)

}  // namespace flakecov
