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

}  // namespace flakecov
