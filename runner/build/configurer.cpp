#include "runner/build/configurer.h"

#include <algorithm>

#include "runner/build/build_outputs.h"
#include "runner/build/own_folders.h"
#include "runner/build/stale_outputs.h"
#include "runner/file_kinds.h"
#include "support/hash.h"

namespace flakecov {
namespace {

std::string configure_options(const Settings& settings) {
  Words options = settings.configure_args;
  append(options, {settings.preset, settings.source_dir});
  for (const char* variable :
       {"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CMAKE_GENERATOR", "CMAKE_BUILD_TYPE",
        "CMAKE_TOOLCHAIN_FILE", "CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER"}) {
    options.push_back(environment_value(variable));
  }
  return hash_text(join(options, "\n"));
}

std::string hash_with_mode(const std::string& path) {
  std::error_code missing;
  return hash_file(path) + std::to_string(static_cast<int>(fs::status(path, missing).permissions()));
}

// A trace cannot tell this from the check that a listed source exists.
bool measures_files(const fs::path& script) {
  if (!is_configuration(script.filename())) return false;
  std::string text = try_read_file(script).value_or("");
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return contains(text, "(SIZE") || contains(text, ".size(");
}

}  // namespace

Configurer::Configurer(const Settings& settings, const StateFolder& state)
    : settings_(settings),
      state_(state),
      path_(state.path() / "configuration"),
      record_(load_record<ConfigureRecord>(path_).value_or(ConfigureRecord{})) {}

bool Configurer::inputs_changed() const {
  return std::ranges::any_of(record_.read,
                             [&](const auto& file) { return hash_with_mode(file.first) != file.second; }) ||
         std::ranges::any_of(record_.sought,
                             [](const auto& file) { return file_stamp(file.first).empty() == file.second; });
}

void Configurer::add_inputs(const BuildActivity& activity) {
  for (const std::string& path : activity.read) {
    record_.follows_commits |= is_git_file(path, settings_);
    if (!is_project_file(path, settings_)) continue;
    record_.read[path] = hash_with_mode(path);
    record_.follows_commits |= measures_files(path);
  }
  for (const std::string& path : activity.sought) {
    if (is_project_file(path, settings_)) record_.sought[path] = !file_stamp(path).empty();
  }
  record_.is_traced = record_.is_traced && !activity.incomplete && !activity.ran_static_program;
  record_.lists_own_folder = activity.listed.contains(settings_.root / ".flakecov");
}

void Configurer::configure(BuildSystem& system, const TreeFiles& files, bool steps_are_known, const TracedStep& run) {
  if (system.cache_file().empty()) return;
  const std::string options = configure_options(settings_);
  const bool is_private = is_default_build_folder(settings_);
  const bool build_inputs_changed = record_.files.build_inputs != files.build_inputs;
  const bool files_changed = build_inputs_changed || record_.files.names != files.names;
  const bool is_outdated = record_.options != options || inputs_changed() || (files_changed && !record_.is_traced) ||
                           (is_private && build_inputs_changed && !steps_are_known);
  const std::string cache = hash_file(system.cache_file());
  const bool is_ours = cache.empty() || cache == record_.cache || is_private;
  const bool is_of_another_commit =
      record_.follows_commits && (files.commit.empty() || files.commit != record_.files.commit);
  if (is_private && cache.empty() && !fs::exists(path_)) {
    record_.users_paths = paths_below(settings_.build_dir, [&](const fs::path& path) { return path == state_.path(); });
  }
  if (is_ours && is_outdated) system.reset_cache();
  std::optional<Sweep> sweep;
  if (is_private && is_outdated) sweep.emplace(settings_.build_dir, state_, record_.users_paths);
  if (!fs::exists(system.cache_file())) start_record(sweep && sweep->has_kept_downloads());
  // If configuring fails, it is done again, from the start where that is allowed.
  record_.options.clear();
  record_.cache = is_ours ? "unfinished" : "";
  const auto run_and_note = [&](const Command& command) {
    try {
      add_inputs(run(command));
    } catch (...) {
      note_cache(system);
      if (sweep) sweep->keep_valid_objects();
      throw;
    }
  };
  system.configure(run_and_note, is_outdated || is_of_another_commit || (files_changed && !system.notices_new_files()));
  // What has changed and was not read again went into a download, as a patch does.
  if (sweep && sweep->has_kept_downloads() && inputs_changed()) {
    sweep->remove_downloads();
    system.reset_cache();
    start_record(false);
    record_.cache = "unfinished";
    system.configure(run_and_note, true);
  }
  if (sweep) sweep->keep_valid_objects();
  record_.options = options;
  record_.files = files;
  note_cache(system);
}

void Configurer::start_record(bool keeps_downloads) {
  std::erase_if(record_.read, [&](const auto& file) {
    return !keeps_downloads || is_configuration(fs::path(file.first).filename());
  });
  record_ = {.read = std::move(record_.read), .users_paths = std::move(record_.users_paths), .is_traced = true};
}

void Configurer::note_cache(const BuildSystem& system) {
  if (system.cache_file().empty()) return;
  if (!record_.cache.empty()) record_.cache = hash_file(system.cache_file());
  save_record(path_, record_);
}

}  // namespace flakecov
