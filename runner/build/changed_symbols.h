// A symbol that changed in one unit calls for probes in the units that use it.
#pragma once

#include "runner/build/build_records.h"

namespace flakecov {

// The changed symbols that the linked units which fit the change have found, joined with `from_links`.
SymbolChanges changed_symbols(const BuildRecords& records, const Session& session, SymbolChanges from_links);

// The first of these symbols that the unit uses and has not taken into account, or null.
const SymbolChange* overlooked_symbol(const BuiltUnit& unit, const SymbolChanges& symbols, const BuildRecords& records);

}  // namespace flakecov
