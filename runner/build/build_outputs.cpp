#include "runner/build/build_outputs.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "support/hash.h"
#include "support/paths.h"

namespace flakecov {
namespace {

// A file or folder whose name starts with `name`, and a neighbour by which its place is known.
struct Landmark {
  std::string_view name;
  const char* neighbour;
};

constexpr auto bookkeeping = std::to_array<Landmark>({
    {".ninja_", "build.ninja"},
    {"CMakeOutput.log", "cmake.check_cache"},
    {"CMakeError.log", "cmake.check_cache"},
    {"CMakeConfigureLog.yaml", "cmake.check_cache"},
    {"CMakeScratch", "cmake.check_cache"},
    {"CMakeTmp", "cmake.check_cache"},
    {"compiler_depend.", "DependInfo.cmake"},
    {"depend.", "DependInfo.cmake"},
    {"Temporary", "../Testing/../CMakeFiles"},
    {"meson-private", "meson-info"},
    {"meson-logs", "meson-info"},
    {".deps", "Makefile"},
    {"autom4te.cache", "configure"},
    {"config.log", "config.status"},
});

constexpr auto build_files = std::to_array<Landmark>({
    {"CMakeFiles", "cmake_install.cmake"},
    {"CMakeCache.txt", "CMakeFiles"},
    {"Makefile", "CMakeFiles"},
    {"CTestTestfile.cmake", "CMakeFiles"},
    {"cmake_install.cmake", "CMakeFiles"},
    {"build.ninja", "."},
    {"compile_commands.json", "."},
    {"meson-info", "meson-private"},
    {"meson-uninstalled", "meson-private"},
});

bool stands_at(std::string_view path, const auto& landmarks) {
  const size_t name = path.rfind('/') + 1;
  return std::ranges::any_of(landmarks, [&](const Landmark& landmark) {
    return path.substr(name).starts_with(landmark.name) &&
           !file_stamp(std::string(path.substr(0, name)) + landmark.neighbour).empty();
  });
}

bool is_build_file(const std::string& path) {
  // What gtest_discover_tests and its like write is compared as the runner's list of tests.
  const bool lists_cases = path.ends_with(".cmake") && contains(file_name(path), "_tests") &&
                           fs::exists(fs::path(path).replace_filename("CTestTestfile.cmake"));
  return lists_cases || stands_at(path, build_files);
}

class OutputDescriber {
 public:
  OutputDescriber(const BuildRecords& records, FileHashes& hashes) : records_(records), hashes_(hashes) {
    for (const BuiltLink& link : records.links()) programs_.try_emplace(hashes.exact(link.output), link.output);
  }

  // A folder must come before what it holds.
  BuildOutput describe(const std::string& path, mode_t mode) {
    BuildOutput output = kind_and_contents(path, mode);
    output.mode = mode;
    const bool is_plain = output.kind == OutputKind::file || output.kind == OutputKind::folder;
    if (!is_plain || (!tool_folders_.contains(path.substr(0, path.rfind('/'))) && !is_build_file(path))) {
      return output;
    }
    if (S_ISDIR(mode)) tool_folders_.insert(path);
    output.kind = OutputKind::build_file;
    return output;
  }

 private:
  BuildOutput kind_and_contents(const std::string& path, mode_t mode) {
    if (S_ISDIR(mode)) return {OutputKind::folder};
    if (S_ISLNK(mode)) {
      const std::string target = fs::read_symlink(path);
      if (records_.is_output(real_path(path))) return {OutputKind::program, 0, "link to " + without_version(target)};
      return {OutputKind::file, 0, "link to " + target};
    }
    if (!S_ISREG(mode)) return {};
    if (records_.is_linked_output(path)) return {OutputKind::program};
    if (records_.is_output(path) || is_depfile(path)) return {OutputKind::object};
    if (path.ends_with(".a") && is_binary_product(path)) return {OutputKind::object, 0, archive_contents(path)};
    // A copy of a program is known by its contents, when it runs.
    const auto original = programs_.find(hashes_.exact(path));
    if (original != programs_.end()) return {OutputKind::program, 0, "copy of " + without_version(original->second)};
    return {OutputKind::file, 0, hashes_.portable(path)};
  }

  bool is_depfile(const std::string& path) const {
    if (!path.ends_with(".d")) return false;
    const std::string text = try_read_file(path).value_or("");
    return records_.has_object_named(file_name(text.substr(0, text.find_first_of(": ")))) ||
           records_.is_output(path.substr(0, path.size() - 2));
  }

  std::string archive_contents(const std::string& path) const {
    std::string contents;
    for (const auto& [name, hash] : records_.members_of(path)) {
      const bool is_index = name.starts_with('/');
      if (!is_index) contents += name + " " + (records_.unit_like(name, hash) != nullptr ? "" : hash) + "\n";
    }
    return hash_text(contents);
  }

  const BuildRecords& records_;
  FileHashes& hashes_;
  std::map<std::string, std::string> programs_;  // by their hashes
  std::set<std::string> tool_folders_;
};

}  // namespace

bool is_bookkeeping(const fs::path& path) {
  return path.native().ends_with("/.git") || stands_at(path.native(), bookkeeping);
}

bool lists_includes(const fs::path& path) {
  return path.extension() == ".d" || path.parent_path().filename() == ".deps" ||
         starts_with_any(path.filename().native(), {".ninja_deps", "compiler_depend.", "depend."});
}

std::set<std::string> paths_below(const fs::path& folder, const std::function<bool(const fs::path&)>& skips,
                                  size_t limit) {
  std::set<std::string> paths;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, unreadable), end;
       entry != end && paths.size() < limit; entry.increment(unreadable)) {
    if (skips(entry->path()) || is_bookkeeping(entry->path())) {
      entry.disable_recursion_pending();
    } else {
      paths.insert(entry->path());
    }
  }
  // CTest makes this for its logs. A project's own folder of that name is known by what it holds.
  paths.erase(folder / "Testing");
  return paths;
}

BuildOutputs describe_outputs(const std::set<std::string>& paths, const BuildRecords& records, FileHashes& hashes) {
  OutputDescriber describer(records, hashes);
  BuildOutputs outputs;
  for (const std::string& path : paths) {
    struct stat status{};
    if (lstat(path.c_str(), &status) == 0)
      outputs.emplace_hint(outputs.end(), path, describer.describe(path, status.st_mode));
  }
  return outputs;
}

}  // namespace flakecov
