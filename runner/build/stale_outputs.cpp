#include "runner/build/stale_outputs.h"

#include <algorithm>

#include "runner/build/build_outputs.h"
#include "support/paths.h"

namespace flakecov {
namespace {

// Downloaded dependencies keep track of themselves, and may not be at hand to fetch again.
bool is_download(const fs::path& path, const fs::path& build_dir) {
  return path == build_dir / "_deps" || path == build_dir / "vcpkg_installed" ||
         (path.parent_path() == build_dir / "CMakeFiles" && file_name(path).starts_with("fc-"));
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

void outdate_objects_unless(const std::string& makefiles, const StateFolder& state) {
  const fs::path record = state.path() / "makefiles";
  if (try_read_file(record) == makefiles) return;
  Words outputs;
  for (const Unit& unit : recorded_units(state)) {
    if (is_binary_product(unit.output)) outputs.push_back(unit.output);
  }
  save_record(state.unfinished() / "makefiles", outputs);
  write_file(record, makefiles);
}

void remove_all_but_objects(const fs::path& build_dir, const StateFolder& state, std::set<std::string> kept) {
  for (const Unit& unit : recorded_units(state)) {
    if (fs::exists(state.link(unit.output))) continue;
    kept.insert({unit.output, unit.output + ".d"});
    kept.insert(unit.inputs.begin(), unit.inputs.end());
    // What a compile writes beside its object, such as split debug information.
    for (const char* ending : {".dwo", ".gcno"}) kept.insert(fs::path(unit.output).replace_extension(ending));
  }
  std::error_code failure;
  const std::set<std::string> paths = paths_below(
      build_dir, [&](const fs::path& path) { return path == state.path() || is_download(path, build_dir); });
  // Backwards, so that a folder comes after what it holds.
  std::for_each(paths.rbegin(), paths.rend(), [&](const std::string& path) {
    if (!kept.contains(path) && !describes_target(path)) fs::remove(path, failure);
  });
}

}  // namespace flakecov
