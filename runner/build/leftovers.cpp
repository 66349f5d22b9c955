#include "runner/build/leftovers.h"

#include <algorithm>

namespace flakecov {
namespace {

// A folder's time changes with its entries, and a link's target may come and go.
std::string leftover_stamp(const std::string& path) {
  std::error_code missing;
  const fs::file_status status = fs::symlink_status(path, missing);
  if (fs::is_symlink(status)) return "link to " + fs::read_symlink(path, missing).string();
  return fs::is_directory(status) ? "folder" : file_stamp(path);
}

}  // namespace

Leftovers::Leftovers(fs::path record)
    : record_(std::move(record)), by_path_(load_record<decltype(by_path_)>(record_).value_or(decltype(by_path_){})) {}

void Leftovers::add(const std::set<std::string>& written, const BuildOutputs& built) {
  for (const std::string& path : written) {
    Leftover& leftover = by_path_[path] = {leftover_stamp(path)};
    if (const auto output = built.find(path); output != built.end()) leftover.built = {output->second};
  }
  std::erase_if(by_path_, [](const auto& entry) {
    return entry.second.stamp.empty() || entry.second.stamp != leftover_stamp(entry.first);
  });
  save_record(record_, by_path_);
}

void Leftovers::remove_from(const fs::path& folder) {
  const size_t known = by_path_.size();
  // Backwards, so that a folder comes after what it holds.
  for (auto entry = by_path_.end(); entry != by_path_.begin();) {
    const auto& [path, leftover] = *--entry;
    if (!is_within(path, folder) || !leftover.built.empty()) continue;
    std::error_code failure;
    if (leftover.stamp == leftover_stamp(path)) fs::remove(path, failure);
    if (leftover_stamp(path) != leftover.stamp) entry = by_path_.erase(entry);
  }
  // Its stamp would not show that the build has made it anew.
  std::erase_if(by_path_, [&](const auto& entry) {
    return is_within(entry.first, folder) && !entry.second.built.empty() &&
           entry.second.built.front().kind == OutputKind::folder;
  });
  if (by_path_.size() != known) save_record(record_, by_path_);
}

bool Leftovers::replace_output_in(const fs::path& folder, FileHashes& hashes) const {
  return std::ranges::any_of(by_path_, [&](const auto& entry) {
    const auto& [path, leftover] = entry;
    if (leftover.built.empty() || !is_within(path, folder) || leftover.stamp != leftover_stamp(path)) return false;
    const BuildOutput& built = leftover.built.front();
    const fs::file_status status = fs::symlink_status(path);
    const bool has_other_mode =
        built.mode != 0 && status.permissions() != (static_cast<fs::perms>(built.mode) & fs::perms::mask);
    return has_other_mode ||
           (built.kind == OutputKind::file && fs::is_regular_file(status) && hashes.portable(path) != built.contents);
  });
}

BuildOutputs Leftovers::take_from(std::set<std::string>& paths) const {
  BuildOutputs built;
  for (const auto& [path, leftover] : by_path_) {
    if (leftover.stamp != leftover_stamp(path) || paths.erase(path) == 0) continue;
    if (!leftover.built.empty()) built[path] = leftover.built.front();
  }
  return built;
}

}  // namespace flakecov
