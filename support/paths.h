#pragma once

#include "support/files.h"

namespace flakecov {

// What follows the last slash.
inline std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// The temporary folder, or /tmp if LD_PRELOAD could not name a file in it: it splits at spaces and colons, and expands
// dollars.
inline fs::path preloadable_temporary_folder() {
  const fs::path usual = real_path(fs::temp_directory_path());
  return usual.native().find_first_of(" :$") == std::string::npos ? usual : "/tmp";
}

}  // namespace flakecov
