// Decides which functions of a link get entry probes. A function is changed if its fingerprint is not the base's, or if
// it refers to changed data, directly or through other data, in any object of the link. A call of a changed function is
// no change: the callee has its own probe.
#pragma once

#include <functional>

#include "instrument/objects/fingerprint_table.h"
#include "instrument/records/findings.h"

namespace flakecov {

// What an object was at the base.
struct FormerObject {
  FingerprintTable fingerprints;  // none for a new one
  Change cause;                   // to blame for what differs. Without a detail, each symbol gets its own.
};

struct LinkedObject {
  std::string_view bytes;
  std::vector<FormerObject> bases;  // none if it is known to be as it was
};

struct ObjectPlan {
  std::map<size_t, Change> probes;  // by section
  std::set<Change> program_changes;
  SymbolChanges exported;
  std::string fault;  // why it holds a change, and cannot be probed
};

// Whether any unit of the base had this very copy of an inline function or its data.
using KnownCopy = std::function<bool(const SymbolFingerprint&)>;

// One plan for each object. `imported` are the symbols that have changed outside the link.
std::vector<ObjectPlan> plan_entry_probes(const std::vector<LinkedObject>& objects, const SymbolChanges& imported,
                                          const KnownCopy& is_known_copy);

}  // namespace flakecov
