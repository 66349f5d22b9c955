#pragma once

#include "instrument/records/session.h"
#include "runner/settings.h"

namespace flakecov {

// Makes the folder, inside the build folder, through which the runner and the wrapper talk.
StateFolder open_state_folder(const Settings& settings);

// Listeners are slow to compile, so they are kept beside the store, where a fresh build folder finds them.
fs::path open_cache_folder(const Settings& settings, const StateFolder& state);

}  // namespace flakecov
