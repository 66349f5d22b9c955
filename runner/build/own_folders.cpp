#include "runner/build/own_folders.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support/error.h"
#include "support/hash.h"
#include "support/process.h"

namespace flakecov {
namespace {

// Empty for a user with no home.
fs::path outside_folders() {
  const std::string cache = environment_value("XDG_CACHE_HOME");
  const std::string home = environment_value("HOME");
  if (cache.empty() && home.empty()) return {};
  return real_path(cache.empty() ? fs::path(home) / ".cache" : fs::path(cache)) / "flakecov/builds";
}

}  // namespace

bool is_default_build_folder(const Settings& settings) {
  return is_within(settings.build_dir, settings.root / ".flakecov") || is_within(settings.build_dir, outside_folders());
}

bool is_project_file(const std::string& path, const Settings& settings) {
  return is_within(path, settings.root) && !is_within(path, settings.build_dir) &&
         !is_within(path, settings.root / ".flakecov") && !contains(path + "/", "/.git/");
}

bool is_git_file(const std::string& path, const Settings& settings) { return is_within(path, settings.root / ".git"); }

bool move_build_folder_out(const Settings& settings) {
  const fs::path outside = outside_folders();
  if (!is_within(settings.build_dir, settings.root / ".flakecov") || outside.empty() ||
      is_within(outside, settings.root))
    return false;
  const fs::path target = outside / hash_text(settings.build_dir.native());
  std::error_code failure;
  fs::remove_all(target, failure);
  if (!fs::create_directories(target, failure)) return false;
  fs::remove_all(settings.build_dir);
  fs::create_directory_symlink(target, settings.build_dir);
  return true;
}

StateFolder open_state_folder(const Settings& settings) {
  const fs::path folder = settings.build_dir / "flakecov-state";
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) throw Error("cannot make " + folder.string() + ": " + failure.message());
  return StateFolder(folder);
}

fs::path open_cache_folder(const Settings& settings, const StateFolder& state) {
  const fs::path beside_store = settings.store.parent_path() / "flakecov-cache";
  // Listeners are linked into the tests, so nobody else may have put them there.
  struct stat status{};
  mkdir(beside_store.c_str(), S_IRWXU);
  const bool is_own = lstat(beside_store.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                      status.st_uid == geteuid() && access(beside_store.c_str(), W_OK) == 0;
  fs::path folder = is_own ? beside_store : state.path() / "cache";
  if (!fs::exists(folder / ".gitignore")) write_file(folder / ".gitignore", "*\n");
  return folder;
}

}  // namespace flakecov
