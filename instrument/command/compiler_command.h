#pragma once

#include <functional>
#include <initializer_list>
#include <optional>

#include "instrument/command/flag_table.h"
#include "instrument/records/unit.h"

namespace flakecov {

struct Argument {
  Role role = Role::codegen;
  Words words;           // as given
  std::string flag;      // its name in the table; empty for a file
  std::string value;     // the flag's value, or the file
  std::string language;  // of a source
  bool is_path = false;
};

// `launcher... compiler argument...`, understood.
class CompilerCommand {
 public:
  // Empty unless the words make objects or a program in a way that flakecov follows. Relative paths start at
  // `directory`.
  static std::optional<CompilerCommand> parse(const Words& words, const fs::path& directory);

  const Words& words() const { return words_; }
  const std::string& compiler() const { return compiler_; }
  const std::vector<Argument>& arguments() const { return arguments_; }
  bool has_launcher() const { return words_.front() != compiler_; }
  // One that may do more than cache, time or distribute the compile.
  bool has_unknown_launcher() const;
  bool links() const { return links_; }
  bool links_library() const;
  bool has_flag(std::string_view prefix) const;

  // The program or library that it links.
  fs::path link_output() const;
  size_t source_count() const;
  // One for each source, with no inputs yet. Where the flags allow modules and do not show that a source uses none,
  // `uses_modules` is asked; by default it may.
  using ModuleScan = std::function<bool(const CompilerCommand&, const Unit&)>;
  std::vector<Unit> units(const ModuleScan& uses_modules = {}) const;
  // Where the command writes the dependencies of a unit, if it does.
  std::optional<fs::path> depfile(const Unit& unit) const;
  bool depfile_omits_system_headers() const { return find("-MMD") != nullptr; }
  bool hides_precompiled_header() const { return find("-include-pch") != nullptr && find("-include") == nullptr; }

  // The arguments as given, but for those with these roles.
  Words arguments_without(std::initializer_list<Role> roles) const;
  // The arguments that compile this source alone and say nothing of any output.
  Words arguments_for(const Unit& unit) const;

  // The steps that the driver takes for it: the compile of each source, and the link of their objects, by the sources.
  CompilerCommand compile_of(const Unit& unit, const fs::path& object) const;
  CompilerCommand link_of(const std::map<std::string, std::string>& objects) const;
  // With these flags ahead of its own, which thus win.
  Words words_with(const Words& flags) const;

 private:
  CompilerCommand with_arguments(const Words& arguments) const;
  const Argument* find(std::string_view flag) const;
  fs::path absolute(const fs::path& path) const { return directory_ / path; }
  Unit unit_of(const Argument& source) const;
  bool maps_no_module() const;
  bool is_modular(const Unit& unit, const ModuleScan& uses_modules) const;

  Words words_;
  fs::path directory_;
  std::string compiler_;
  size_t first_argument_ = 0;  // in the words
  std::vector<Argument> arguments_;
  bool links_ = false;
};

// Whether a program's name is that of a C or C++ compiler driver, such as x86_64-linux-gnu-g++-12.
bool is_compiler_name(std::string_view name);

// Clang reads a precompiled header in place of its first forced include, even to preprocess. These flags take that
// place.
inline const Words without_precompiled_header{"-include", "/dev/null"};

// Programs that stand before a compiler, and those that only pack its objects.
inline constexpr std::string_view launcher_names[] = {"ccache", "sccache", "distcc", "icecc", "buildcache"};
inline constexpr std::string_view archiver_names[] = {"ar", "ranlib"};

}  // namespace flakecov
