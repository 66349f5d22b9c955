#include "cli/places.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "support/error.h"

namespace flakecov {
namespace {

fs::path state_folder(const Settings& settings) { return settings.root / ".flakecov"; }

bool calls_function(const fs::path& script, const std::string& function) {
  std::string text = replace_all(try_read_file(script).value_or(""), " ", "");
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto is_call = [&](const std::string& line) { return trim(line).starts_with(function + "("); };
  return std::ranges::any_of(split(replace_all(text, "\xEF\xBB\xBF", ""), '\n'), is_call);
}

bool is_project_top(const fs::path& folder) {
  const fs::path cmake = folder / "CMakeLists.txt";
  return (calls_function(cmake, "project") && calls_function(cmake, "cmake_minimum_required")) ||
         calls_function(folder / "meson.build", "project");
}

fs::path nearest_project(const fs::path& here, const fs::path& root) {
  for (fs::path folder = here;; folder = folder.parent_path()) {
    if (is_project_top(folder)) return folder;
    if (folder == root) return {};
  }
}

}  // namespace

fs::path find_root(const fs::path& start) {
  std::error_code ignored;
  for (fs::path folder = start;; folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) return folder;
    if (!folder.has_relative_path()) return start;
  }
}

void complete_places(Settings& settings, const fs::path& here, bool typed_a_command) {
  if (settings.source_dir.empty() && settings.build_command.empty())
    settings.source_dir = nearest_project(here, settings.root);
  if (settings.source_dir.empty()) settings.source_dir = typed_a_command ? here : settings.root;
  settings.source_dir = real_path(settings.source_dir);
  // Each project of a repository gets a build of its own, since CMake refuses to share one.
  const std::string project = replace_all(settings.source_dir.lexically_relative(settings.root), "/", "-");
  const std::string build = project == "." ? "build" : "build-" + project;
  settings.build_dir = real_path(settings.build_dir.empty() ? state_folder(settings) / build : settings.build_dir);
  settings.store = real_path(settings.store.empty() ? state_folder(settings) / "history.db" : settings.store);
}

void make_state_folder(const Settings& settings) {
  const fs::path folder = real_path(state_folder(settings));
  const bool in_use = is_within(settings.store, folder) || is_within(settings.build_dir, folder);
  if (in_use && !fs::exists(folder / ".gitignore")) write_file(folder / ".gitignore", "*\n");
}

void check_output(const fs::path& path, const Settings& settings) {
  if (path == "-") return;
  const std::string refusal = "cannot write " + path.string() + ": ";
  if (real_path(path) == settings.store) throw Error(refusal + "it is the store");
  fs::path existing = path;
  std::error_code ignored;
  while (!fs::exists(existing, ignored) && existing.has_relative_path()) existing = existing.parent_path();
  if (existing == path && fs::is_directory(path)) throw Error(refusal + "it is a folder");
  if (existing != path && !fs::is_directory(existing)) throw Error(refusal + existing.string() + " is not a folder");
  if (access(existing.c_str(), W_OK) != 0) throw Error(refusal + std::strerror(errno));
}

void check_store_is_writable(const Settings& settings) {
  // SQLite keeps its journal beside the file.
  for (const fs::path& path : {settings.store, settings.store.parent_path()}) {
    if (fs::exists(path) && access(path.c_str(), W_OK) != 0) {
      throw Error("cannot record a run: " + path.string() +
                  " is read-only; make it writable, or give --store a writable copy");
    }
  }
}

void write_output(const fs::path& path, std::string_view contents) {
  if (path.empty()) return;
  if (path != "-") return write_file(path, contents);
  if (std::fwrite(contents.data(), 1, contents.size(), stdout) != contents.size() || std::fflush(stdout) != 0) {
    throw Error(std::string("cannot write to standard output: ") + std::strerror(errno));
  }
}

}  // namespace flakecov
