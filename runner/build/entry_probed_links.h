// Keeps the entry probes of each link in step with the change. A link sees its own objects and the libraries that it
// names. What changes in a plug-in or its host, or in how symbols are resolved, can reach it only in a second link.
#pragma once

#include "runner/build/build_records.h"

namespace flakecov {

// Leaves the wrapper a record of each object that differs from the present base, and of no other. Removes its notes of
// objects that are gone.
void note_object_changes(const BuildRecords& records, const Session& session, const StateFolder& state);

// Whether its probes are those that its objects need for the present change.
bool fits_change(const BuiltLink& link, const Session& session);

// The symbols that have changed in the link's own objects.
SymbolChanges exported_by(const BuiltLink& link, const BuildRecords& records);

// Adds the symbols that have changed in one link, and matter where that link's own probes do not reach.
void add_symbols_between_links(const BuildRecords& records, const Session& session, SymbolChanges& symbols);

// The changes of symbols that a link's code uses without a probe.
struct OverlookedChanges {
  std::set<Change> changes;
  bool can_be_probed = false;  // some of them, by another link
};
OverlookedChanges overlooked_changes(const BuiltLink& link, const SymbolChanges& symbols, const BuildRecords& records);

}  // namespace flakecov
