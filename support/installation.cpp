#include "support/installation.h"

namespace flakecov {
namespace {

const fs::path& prefix() {
  static const fs::path found = [] {
    const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
    return folder.native().ends_with("/" FLAKECOV_HELPER_DIR) ? folder.parent_path().parent_path()
                                                              : folder.parent_path();
  }();
  return found;
}

}  // namespace

std::string_view version() { return FLAKECOV_VERSION; }

fs::path installed_program(std::string_view name) { return prefix() / "bin" / name; }
fs::path installed_helper(std::string_view name) { return prefix() / FLAKECOV_HELPER_DIR / name; }
fs::path installed_data(std::string_view name) { return prefix() / FLAKECOV_DATA_DIR / name; }

}  // namespace flakecov
