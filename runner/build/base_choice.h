#pragma once

#include "analyzer/store.h"
#include "runner/build/built_project.h"
#include "runner/settings.h"

namespace flakecov {

// Sets the project's base and its distance, and notes why there is none. Needs its commit, `dirty` and configuration.
void choose_base(const Settings& settings, const Repository& repository, const Store& store, BuiltProject& project);

}  // namespace flakecov
