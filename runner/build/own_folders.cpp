#include "runner/build/own_folders.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support/error.h"

namespace flakecov {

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
