// Decides which functions of a link get entry probes. A function is changed if its fingerprint is not the base's, or if
// it refers to changed data, directly or through other data, in any object of the link. A call of a changed function is
// no change: the callee has its own probe. In an object that Clang has compared, this is only a floor under the
// statement probes, for what differs with neither a probe nor a reason.
#pragma once

#include <functional>

#include "instrument/objects/fingerprint_table.h"
#include "instrument/records/findings.h"

namespace flakecov {

// What an object was at the base.
struct FormerObject {
  std::optional<FingerprintTable> fingerprints;  // empty for a new one, and none if they are not to be compared
  Change cause;                        // to blame for what differs. Without a detail, each symbol gets its own.
  bool is_exact = true;                // else the base's code held probes, or was compiled under other paths
  const Findings* findings = nullptr;  // of Clang, if it has compared the unit
  bool may_inline = true;
};

struct LinkedObject {
  std::string_view bytes;
  std::vector<FormerObject> bases;  // none if it is known to be as it was
};

struct ObjectPlan {
  std::map<size_t, std::set<Change>> probes;  // by section
  std::set<Change> program_changes;
  SymbolChanges exported;
  std::vector<ChangedDefinition> definitions;
  std::string fault;  // why it holds a change, and cannot be probed

  bool empty() const { return probes.empty() && program_changes.empty() && exported.empty() && fault.empty(); }
};

// Whether any unit of the base had this very copy of an inline function or its data.
using KnownCopy = std::function<bool(const SymbolFingerprint&)>;

// One plan for each object. `imported` are the symbols that have changed outside the link.
std::vector<ObjectPlan> plan_entry_probes(const std::vector<LinkedObject>& objects, const SymbolChanges& imported,
                                          const KnownCopy& is_known_copy);

}  // namespace flakecov
