#include "instrument/redirect/redirection.h"

#include <sys/stat.h>

#include "support/installation.h"
#include "support/paths.h"

namespace flakecov {
namespace {

constexpr const char* library_name = "libflakecov-redirect.so";

std::optional<std::string> inode_name(const fs::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return std::nullopt;
  return std::to_string(status.st_dev) + "-" + std::to_string(status.st_ino);
}

}  // namespace

Redirection::Redirection() : folder_(preloadable_temporary_folder()) {
  fs::create_symlink(installed_helper(library_name), folder_.path() / library_name);
}

void Redirection::serve(const fs::path& file, std::string_view text) {
  const auto inode = inode_name(file);
  // The path may come from the store, and must not climb out of the folder.
  const fs::path inside = ("/" / file).lexically_normal().relative_path();
  const fs::path copy = inode ? folder_.path() / "replaced" / *inode : folder_.path() / "revived" / inside;
  write_file(copy, text);
  if (inode) fs::last_write_time(copy, fs::last_write_time(file));  // for __TIMESTAMP__
}

void Redirection::hide(const fs::path& file) {
  if (const auto inode = inode_name(file)) write_file(folder_.path() / "hidden" / *inode, "");
}

Environment Redirection::environment() const {
  return {{"FLAKECOV_REDIRECTS", folder_.path()},
          {"LD_PRELOAD", (folder_.path() / library_name).string() + " " + environment_value("LD_PRELOAD")},
          // A cache or a remote compiler may hide behind the compiler's name, and would see the original text.
          {"CCACHE_DISABLE", "1"},
          {"DISTCC_HOSTS", "localhost"}};
}

}  // namespace flakecov
