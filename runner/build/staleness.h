#pragma once

#include "runner/build/kept_objects.h"

namespace flakecov {

// Removes the objects and programs that do not fit the change, so that the build makes them again. `symbols` have
// changed between links. Returns whether it removed any.
bool remove_stale_outputs(BuildRecords& records, const SymbolChanges& symbols, const Session& session,
                          const StateFolder& state, const KeptObjects& kept, bool before_build);

}  // namespace flakecov
