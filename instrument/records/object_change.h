// Tells a link that one of its objects has other machine code than at the base. An object may have been copied or put
// into an archive since its compile, so it is known by its size and hash, which start the name of the record's file.
#pragma once

#include "instrument/objects/fingerprint_table.h"
#include "instrument/records/unit_change.h"

namespace flakecov {

struct ObjectChange {
  std::string object_identity;
  std::string base_fingerprints;  // empty for a new unit
  Change cause;

  std::string name() const;
};
FLAKECOV_RECORD(ObjectChange, object_identity, base_fingerprints, cause)

std::string size_prefix(size_t object_size);
std::string identity_of_object(std::string_view bytes);

// Gives the record the fingerprints of this object, if it has any.
void take_fingerprints(UnitRecord& record, const fs::path& object, const StateFolder& state);
// Empty if the table is lost or damaged.
std::optional<FingerprintTable> load_fingerprints(const std::string& key, const StateFolder& state);

// Whether the unit's machine code can be set against the base's.
bool has_both_fingerprints(const Unit& unit, const UnitChange& change);

// Empty if the machine code is the same, or cannot be compared.
std::optional<ObjectChange> object_change_of(const UnitRecord& record, const UnitChange& change,
                                             const Session& session);

}  // namespace flakecov
