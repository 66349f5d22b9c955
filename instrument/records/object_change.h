// Tells a link that one of its objects has other machine code than at the base. An object may have been copied or put
// into an archive since its compile, so it is known by its size and hash, which start the name of the record's file.
#pragma once

#include "instrument/objects/link_plan.h"
#include "instrument/objects/section_ties.h"
#include "instrument/records/unit_change.h"

namespace flakecov {

struct ObjectChange {
  std::string object_identity;
  std::string output;  // this and the next name its unit
  std::string source;
  bool is_comparable = false;     // else it is here only for the symbols that Clang found changed
  std::string base_fingerprints;  // empty for a new unit
  bool base_is_exact = true;
  Change cause;
  Findings findings;  // of Clang, as far as the link needs them
  bool may_inline = true;

  std::string name() const;
  // It points into this record. Empty if the base's fingerprints are lost.
  std::optional<FormerObject> former_object(const StateFolder& state) const;
};
FLAKECOV_RECORD(ObjectChange, object_identity, output, source, is_comparable, base_fingerprints, base_is_exact, cause,
                findings, may_inline)

FLAKECOV_RECORD(SplitSections, code, data)

std::string size_prefix(size_t object_size);
std::string identity_of_object(std::string_view bytes);

// Gives the record the fingerprints of this object, if it has any.
void take_fingerprints(UnitRecord& record, std::string_view object, const StateFolder& state);
// Empty if the table is lost or damaged.
std::optional<FingerprintTable> load_fingerprints(const std::string& key, const StateFolder& state);

// Whether the unit's machine code can be set against the base's.
bool has_both_fingerprints(const Unit& unit, const UnitChange& change);

// Empty if the link has nothing to do for the unit.
std::optional<ObjectChange> object_change_of(const UnitRecord& record, const UnitChange& change,
                                             const Session& session);

}  // namespace flakecov
