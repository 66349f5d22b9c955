// A build system rebuilds what is older than its sources. Probes also depend on the base, and on what other units have
// found, so objects that do not fit the present change are removed for it to build again.
#pragma once

#include "runner/build/kept_objects.h"

namespace flakecov {

// Returns whether anything must be built again. `before_build` also removes what is older than its inputs or was
// touched by another build.
bool remove_stale_outputs(BuildRecords& records, const SymbolChanges& symbols, const Session& session,
                          const StateFolder& state, const KeptObjects& kept, bool before_build);

}  // namespace flakecov
