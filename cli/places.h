// Where a command finds the project, and where it keeps and writes things.
#pragma once

#include "analyzer/store.h"
#include "runner/settings.h"

namespace flakecov {

// The nearest folder from `start` upwards that has a .git, or else `start`.
fs::path find_root(const fs::path& start);

// Gives the paths that the user left out their defaults. `here` is where a build or test command was typed.
void complete_places(Settings& settings, const fs::path& here, bool typed_a_command);

// Makes .flakecov/, which ignores itself in git, if the store or the build lies there.
void make_state_folder(const Settings& settings);

// Creates the store if need be.
inline Store open_store(const Settings& settings) {
  make_state_folder(settings);
  return Store(settings.store);
}

// For a command that only reads: a store that is not there is an empty one, and is not created.
inline Store read_store(const Settings& settings) {
  return fs::exists(settings.store) ? Store(settings.store) : Store();
}

// Refuses a path that cannot be written, before the work that it is to report is done.
void check_output(const fs::path& path, const Settings& settings);

// The same for a store that is there already.
void check_store_is_writable(const Settings& settings);

// Does nothing for an empty path. "-" is standard output.
void write_output(const fs::path& path, std::string_view contents);

}  // namespace flakecov
