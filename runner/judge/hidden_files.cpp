#include "runner/judge/hidden_files.h"

#include <map>

namespace flakecov {
namespace {

void put_back(const fs::path& hidden, const fs::path& place) {
  std::error_code failure;
  const fs::file_status present = fs::symlink_status(place, failure);
  if (!fs::exists(present)) return fs::rename(hidden, place, failure);
  if (!fs::is_directory(present) || !fs::is_directory(fs::symlink_status(hidden, failure))) return;
  const std::vector<fs::path> entries(fs::directory_iterator(hidden, failure), {});
  for (const fs::path& entry : entries) put_back(entry, place / entry.filename());
}

}  // namespace

HiddenFiles::HiddenFiles(const std::set<std::string>& paths, const std::vector<Place>& places) {
  std::map<fs::path, fs::path> made;
  for (const std::string& path : paths) {
    for (const auto& [folder, hideout] : places) {
      std::error_code failure;
      if (!is_within(path, folder) || path == folder || !fs::exists(fs::symlink_status(path, failure)) ||
          !fs::is_directory(hideout))
        continue;
      if (!made.contains(hideout)) made[hideout] = hideouts_.emplace_back(hideout).path();
      const fs::path hidden = made[hideout] / std::to_string(moves_.size());
      fs::rename(path, hidden, failure);
      if (!failure) moves_.emplace_back(hidden, path);
    }
  }
}

HiddenFiles::~HiddenFiles() {
  for (const auto& [hidden, place] : moves_) put_back(hidden, place);
}

}  // namespace flakecov
