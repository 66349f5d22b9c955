// Cuts an object into atoms, the parts that are compared and probed as a whole. An atom is a section, which holds one
// function or variable where the compiler was asked for that, or one constant of a pool that has no labels left.
#pragma once

#include <optional>

#include "instrument/objects/object.h"

namespace flakecov {

enum class AtomKind {
  function,     // it can take an entry probe
  data,         // it acts through those that refer to it, as do the cold part of a function and code without a type
  constant,     // the same, but only its contents matter, since compilers number such things anew in each compile
  root,         // it acts without being referred to: a list of initialisers, or a section that the source has named
  bookkeeping,  // of a sanitizer, a coverage tool or our probes: it follows from the rest
};

struct Atom {
  size_t section = 0;
  uint64_t begin = 0;
  uint64_t end = 0;
  AtomKind kind = AtomKind::data;
  std::vector<size_t> symbols;  // that name it
};

class Atoms {
 public:
  explicit Atoms(const Object& object);

  const std::vector<Atom>& all() const { return atoms_; }
  // Empty for the sections that no program holds, the unwind table and the sections of mergeable literals.
  std::optional<size_t> at(size_t section, int64_t offset) const;

 private:
  std::vector<Atom> atoms_;
  std::vector<size_t> first_of_section_;  // with one more entry for the end
};

// Whether the compiler, and not the source, seems to have named it.
bool has_usual_name(const Section& section);
bool is_unwind_table(const Section& section);

}  // namespace flakecov
