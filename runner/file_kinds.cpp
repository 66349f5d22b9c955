#include "runner/file_kinds.h"

#include <algorithm>
#include <set>

#include "instrument/command/flag_table.h"

namespace flakecov {

bool is_document(const fs::path& path) {
  static const std::set<std::string> endings{".md",  ".markdown", ".rst", ".adoc", ".asciidoc", ".dox", ".texi",
                                             ".pdf", ".png",      ".jpg", ".jpeg", ".gif",      ".svg", ".webp"};
  static const std::set<std::string> titles{"readme", "license", "licence",      "copying",      "copyright", "notice",
                                            "notes",  "authors", "contributors", "contributing", "changelog", "changes",
                                            "news",   "history", "thanks",       "todo"};
  std::string name = path.filename();
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const std::string ending = fs::path(name).extension();
  if (endings.contains(ending)) return true;
  if (ending.empty()) return titles.contains(name);
  const bool is_in_manual = path.parent_path().filename() == "doc" || path.parent_path().filename() == "docs";
  return ending == ".txt" && (titles.contains(fs::path(name).stem()) || (is_in_manual && !is_configuration(name)));
}

bool is_code_or_document(const fs::path& path) {
  return !language_of(path.native(), false).empty() || is_document(path);
}

bool is_makefile(const fs::path& path) {
  static const std::set<std::string> endings{".mk", ".am", ".ac", ".m4"};
  static const std::set<std::string> stems{"Makefile", "GNUmakefile", "makefile", "configure"};
  return endings.contains(path.extension()) || stems.contains(path.stem());
}

bool is_configuration(const fs::path& path) {
  static const std::set<std::string> endings{".cmake", ".ninja", ".env", ".bazel", ".bzl"};
  static const std::set<std::string> stems{"CMakeLists", "CMakePresets", "meson",           "meson_options",
                                           "Dockerfile", "Jenkinsfile",  "azure-pipelines", "docker-compose",
                                           "conanfile",  "vcpkg",        "requirements",    "flakecov"};
  const bool is_hidden = path.begin()->native().starts_with('.') || *path.begin() == "ci";
  return is_hidden || is_makefile(path) || endings.contains(path.extension()) || stems.contains(path.stem());
}

}  // namespace flakecov
