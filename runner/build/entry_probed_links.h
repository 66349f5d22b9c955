// Keeps the entry probes of each link in step with the change. A link sees only its own objects, so what changes in a
// shared library, or in how symbols are resolved, reaches it in a second link.
#pragma once

#include "runner/build/build_records.h"

namespace flakecov {

// Leaves the wrapper a record of each object that differs from the present base, and of no other.
void note_object_changes(const BuildRecords& records, const Session& session, const StateFolder& state);

// Whether its probes are those that its objects need for the present change.
bool fits_change(const BuiltLink& link, const Session& session);

// Adds to those that are resolved anew the symbols that have changed in one link, and matter to another.
SymbolChanges symbols_between_links(const BuildRecords& records, const Session& session, SymbolChanges resolved_anew);

// The changes of symbols that the link's code uses without a probe. Another link would give it one, unless the code is
// that of `unreadable` objects.
std::set<Change> overlooked_changes(const BuiltLink& link, const SymbolChanges& symbols, const BuildRecords& records,
                                    bool unreadable);

}  // namespace flakecov
