#pragma once

#include "instrument/records/session.h"
#include "runner/settings.h"

namespace flakecov {

// Makes the folder, inside the build folder, through which the runner and the wrapper talk.
StateFolder open_state_folder(const Settings& settings);

// Listeners are slow to compile, so they are kept beside the store, where a fresh build folder finds them.
fs::path open_cache_folder(const Settings& settings, const StateFolder& state);

// Whether the build folder is one of those in .flakecov, or stands for one.
bool is_default_build_folder(const Settings& settings);

// Whether it lies in the work tree, and is neither git's, nor flakecov's, nor the build's.
bool is_project_file(const std::string& path, const Settings& settings);
bool is_git_file(const std::string& path, const Settings& settings);

// The build folder has become a link, and the command must start again.
struct BuildFolderMoved {};

// For a project whose globs would find the sources in a build folder below its root. Leaves a link in its place, which
// globs do not follow. False if the folder is not ours to move.
bool move_build_folder_out(const Settings& settings);

}  // namespace flakecov
