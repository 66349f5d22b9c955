#pragma once

#include "instrument/records/session.h"
#include "support/process.h"

namespace flakecov {

// An environment in which whatever looks for a compiler, by name or through CC and CXX, finds the wrapper.
Environment shim_environment(const StateFolder& state);

}  // namespace flakecov
