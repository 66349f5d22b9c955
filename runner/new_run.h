#pragma once

#include "runner/build/built_project.h"
#include "runner/settings.h"

namespace flakecov {

// What every kind of run says of the build that it tests.
inline Run new_run(const Settings& settings, const BuiltProject& project) {
  return {.build_seconds = project.seconds,
          .commit = project.commit,
          .branch = project.branch,
          .dirty = project.dirty,
          .configuration = project.configuration,
          .options = project.options,
          .base = project.base,
          .base_distance = project.base_distance,
          .shard = settings.shard,
          .shard_count = settings.shard_count};
}

}  // namespace flakecov
