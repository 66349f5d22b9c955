// A unit that uses a symbol which changed elsewhere is compared again in a later round of the build. Often that adds no
// probe to its text, as when the change is handed up to a test's registration. Its object then need not be compiled
// again, so it waits in the state folder while the build system takes it for missing.
#pragma once

#include "instrument/records/session.h"

namespace flakecov {

void set_object_aside(const UnitRecord& record, const StateFolder& state);

// Puts back the object and its depfile, if it was compiled with just these insertions.
bool take_object_back(const Unit& unit, const std::string& insertions_hash, const std::optional<fs::path>& depfile,
                      const StateFolder& state);

}  // namespace flakecov
