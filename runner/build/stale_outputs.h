// A build system leaves what it no longer makes, and misses a step whose inputs were not declared. A test could pass on
// such a file where it would fail in a fresh folder. So after a change to how the project is built, all is made again
// but the objects, which cost the most and whose inputs the compiler has listed.
#pragma once

#include "instrument/records/session.h"

namespace flakecov {

// Those in `kept` stay too. The project must be configured afresh afterwards.
void remove_all_but_objects(const fs::path& build_dir, const StateFolder& state, std::set<std::string> kept);

// Make does not compile again for a changed flag. Has the next build do so if the makefiles are not those of the last.
void outdate_objects_unless(const std::string& makefiles, const StateFolder& state);

}  // namespace flakecov
