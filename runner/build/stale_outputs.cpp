#include "runner/build/stale_outputs.h"

#include <algorithm>

#include "instrument/command/flag_table.h"
#include "runner/build/build_outputs.h"
#include "runner/build/mentions.h"
#include "support/hash.h"
#include "support/paths.h"

namespace flakecov {
namespace {

// Downloaded dependencies may not be at hand to fetch again.
std::vector<fs::path> download_folders(const fs::path& build_dir) {
  std::vector<fs::path> folders{build_dir / "_deps", build_dir / "vcpkg_installed"};
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(build_dir / "CMakeFiles", missing)) {
    if (file_name(entry.path()).starts_with("fc-")) folders.push_back(entry);
  }
  std::erase_if(folders, [](const fs::path& folder) { return !fs::exists(folder); });
  return folders;
}

// Make compiles a target again if these are newer than its objects.
bool describes_target(const std::string& path) {
  return path.ends_with(".make") && fs::path(path).parent_path().extension() == ".dir";
}

std::vector<Unit> recorded_units(const StateFolder& state) {
  std::vector<Unit> units;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(state.units(), missing)) {
    for (UnitRecord& record : load_record<std::vector<UnitRecord>>(entry).value_or(std::vector<UnitRecord>{})) {
      units.push_back(std::move(record.unit));
    }
  }
  return units;
}

}  // namespace

void outdate_objects(const StateFolder& state) {
  Words outputs;
  for (const Unit& unit : recorded_units(state)) {
    if (is_binary_product(unit.output)) outputs.push_back(unit.output);
  }
  save_record(state.unfinished() / "all", outputs);
}

void outdate_objects_unless(const std::string& makefiles, const StateFolder& state) {
  const fs::path record = state.path() / "makefiles";
  if (try_read_file(record) == makefiles) return;
  outdate_objects(state);
  write_file(record, makefiles);
}

Sweep::Sweep(fs::path build_dir, const StateFolder& state, std::set<std::string> kept)
    : build_dir_(std::move(build_dir)),
      state_dir_(state.path()),
      units_(recorded_units(state)),
      old_headers_(headers()) {
  for (const Unit& unit : units_) {
    if (fs::exists(state.link(unit.output))) continue;
    kept.insert({unit.output, unit.output + ".d"});
    // What a compile writes beside its object, such as split debug information.
    for (const char* ending : {".dwo", ".gcno"}) kept.insert(fs::path(unit.output).replace_extension(ending));
  }
  const std::vector<fs::path> downloads = download_folders(build_dir_);
  std::set<std::string> paths = paths_below(build_dir_, [&](const fs::path& path) {
    return path == state.path() || std::ranges::count(downloads, path) > 0;
  });
  std::erase_if(paths, [&](const std::string& path) { return kept.contains(path) || describes_target(path); });
  note_inputs([&](const std::string& input) { return paths.contains(input); });
  std::error_code not_empty;
  // CTest would order the tests by their earlier times.
  fs::remove(build_dir_ / "Testing/Temporary/CTestCostData.txt", not_empty);
  // Backwards, so that a folder comes after what it holds.
  std::for_each(paths.rbegin(), paths.rend(), [&](const std::string& path) { fs::remove(path, not_empty); });
}

std::set<std::string> Sweep::headers() const {
  std::set<std::string> paths = paths_below(build_dir_, [&](const fs::path& path) { return path == state_dir_; });
  std::erase_if(paths, [](const std::string& path) { return !language_of(path, false).ends_with("-header"); });
  return paths;
}

void Sweep::note_inputs(const std::function<bool(const std::string&)>& is_removed) {
  std::error_code missing;
  for (const Unit& unit : units_) {
    for (const std::string& input : unit.inputs) {
      if (removed_inputs_.contains(input) || !is_removed(input)) continue;
      removed_inputs_[input] = {hash_file(input), fs::last_write_time(input, missing)};
    }
  }
}

bool Sweep::has_kept_downloads() const { return !download_folders(build_dir_).empty(); }

void Sweep::remove_downloads() {
  for (const fs::path& folder : download_folders(build_dir_)) {
    note_inputs([&](const std::string& input) { return is_within(input, folder); });
    fs::remove_all(folder);
  }
}

void Sweep::keep_valid_objects() const {
  std::set<std::string> lost;
  for (const auto& [path, was] : removed_inputs_) {
    if (was.hash.empty() || hash_file(path) != was.hash) {
      lost.insert(path);
    } else if (!fs::is_symlink(path)) {
      fs::last_write_time(path, was.time);
    }
  }
  const std::set<std::string> new_headers = headers();
  std::set<std::string> came;
  std::set<std::string> came_or_went;
  for (const std::set<std::string>* paths : {&old_headers_, &new_headers}) {
    for (const std::string& path : *paths) {
      if (!old_headers_.contains(path)) came.insert(file_name(path));
      if (old_headers_.contains(path) != new_headers.contains(path)) came_or_went.insert(file_name(path));
    }
  }
  Seekers seekers(std::move(came_or_went));
  const auto is_in_doubt = [&](const std::string& input) {
    return lost.contains(input) || came.contains(file_name(input)) || seekers.includes(input);
  };
  for (const Unit& unit : units_) {
    const bool is_valid = std::ranges::none_of(unit.inputs, is_in_doubt);
    if (!is_valid && is_within(unit.output, build_dir_)) fs::remove(unit.output);
  }
}

}  // namespace flakecov
