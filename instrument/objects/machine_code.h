// Fingerprints each function and variable of an object, so that two compiles can be compared without their sources.
//
// A fingerprint covers an atom's bytes, alignment and unwind entry, and what its relocations point to: functions and
// variables by name, and constants, jump tables and exception tables by their contents. It is the same wherever the
// atom lies, and whatever else the unit holds. Two fingerprints may differ for code that behaves alike, as when the
// optimiser has chosen other registers; equal ones mean equal code, given equal variables and callees.
#pragma once

#include "instrument/objects/atoms.h"

namespace flakecov {

enum class Linkage {
  local,
  mergeable,  // each unit that uses it holds a copy, of which the linker keeps one
  sole,
};

struct SymbolFingerprint {
  std::string name;  // the symbol's, or a root's section's
  uint64_t key = 0;  // stands for its stable name, with its type, binding and visibility
  uint64_t fingerprint = 0;
  Linkage linkage = Linkage::local;
  bool is_root = false;
  std::optional<size_t> atom;  // none for a common or an absolute symbol
};

struct MachineCode {
  explicit MachineCode(const Object& object);

  Atoms atoms;
  std::vector<SymbolFingerprint> definitions;
  std::vector<std::vector<size_t>> users_of_atom;
  std::vector<std::vector<size_t>> users_of_symbol;  // atoms; only for global symbols
  std::vector<size_t> probed_atoms;                  // those that hold a statement probe
};

// Whether two fingerprints may be of code that differs only in its constants: it has one size, and as many relocations.
bool have_same_shape(uint64_t one, uint64_t other);

}  // namespace flakecov
