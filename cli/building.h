// What the commands that build the project share.
#pragma once

#include "cli/places.h"
#include "cli/terminal/progress.h"
#include "runner/build/build.h"

namespace flakecov {

// Checks the repository and the settings before anything is written, then opens the store and the build folder.
class OpenProject {
 public:
  explicit OpenProject(const Settings& settings);

  TerminalProgress progress;
  Store store;
  Workspace workspace;
};

// The base, the changed files, the probes and the doubts of a build.
void print_build(Terminal& terminal, const BuiltProject& project, const Settings& settings);
std::string build_as_json(const BuiltProject& project, const Settings& settings);

}  // namespace flakecov
