#pragma once

#include "instrument/records/session.h"

namespace flakecov {

// How a unit differs from its base, as far as that shows without parsing it. The wrapper decides by this whether to
// compare the two, and the runner whether an object was built for the present change.
struct UnitChange {
  std::optional<Unit> base;  // none for a new unit
  // The inputs that differ, each with the hash of its base contents, which is empty if the base lacked it.
  std::map<std::string, std::string> inputs;
  bool preprocessor_differs = false;
  bool codegen_differs = false;
  bool follows_changed_link = false;
  std::string key;          // empty if nothing differs
  bool needs_pass = false;  // Clang is to compare it, and not the link alone

  bool affected() const { return !key.empty(); }
  std::string pass_key() const { return needs_pass ? key : ""; }
};

// The unit's counterpart at the base. Without a manifest, that is the unit itself under its old name.
std::optional<Unit> find_base_unit(const Unit& unit, const Session& session, const StateFolder& state);

using FileHasher = std::function<std::string(const fs::path&)>;

// One hash for the contents of all its inputs.
std::string hash_inputs(const Unit& unit, const FileHasher& hash);

// Whether the base has fingerprints, or needs none, and the unit's flags let its object have some.
bool may_compare_machine_code(const Unit& unit, const UnitChange& change);

UnitChange change_of(const UnitRecord& record, std::optional<Unit> base, const Session& session,
                     const FileHasher& hash);

}  // namespace flakecov
