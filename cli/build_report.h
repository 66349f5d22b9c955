// The base, the changed files, the probes and the doubts of a build.
#pragma once

#include "cli/terminal/terminal.h"
#include "runner/build/built_project.h"
#include "runner/settings.h"

namespace flakecov {

void print_build(Terminal& terminal, const BuiltProject& project, const Settings& settings);
std::string build_as_json(const BuiltProject& project, const Settings& settings);

}  // namespace flakecov
