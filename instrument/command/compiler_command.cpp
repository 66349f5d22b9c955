#include "instrument/command/compiler_command.h"

#include <algorithm>
#include <array>

#include "instrument/command/response_file.h"
#include "support/paths.h"

namespace flakecov {
namespace {

bool is_among(const auto& all, const auto& one) {
  return std::find(std::begin(all), std::end(all), one) != std::end(all);
}

// A compiler may have any name, such as that of a script, so a familiar one is only preferred.
std::optional<size_t> find_compiler(const Words& words) {
  const bool behind_cmake = file_name(words.front()) == "cmake";  // `cmake -E __run_co_compile ... -- cc`
  for (size_t i = 0; i < words.size() && (behind_cmake || !words[i].starts_with('-')); ++i) {
    if (!contains(words[i], "=") && is_compiler_name(file_name(words[i]))) return i;
  }
  if (behind_cmake || !(is_among(words, "-c") || is_among(words, "-o"))) return std::nullopt;
  for (size_t i = 0; i < words.size() && !words[i].starts_with('-'); ++i) {
    const std::string name = file_name(words[i]);
    if (name == "ld" || name.starts_with("ld.") || name.ends_with("-ld")) break;
    if (!is_among(launcher_names, name)) return i;
  }
  return std::nullopt;
}

// Reads one flag and its value from words[at], and moves `at` past them.
Argument read_flag(const Words& words, size_t& at) {
  const std::string& word = words[at++];
  const Flag flag = find_flag(word);
  Argument argument{.role = flag.role, .words = {word}, .flag = std::string(flag.name), .is_path = flag.is_path};
  argument.value = word.substr(flag.name.size());
  const bool takes_next =
      flag.value == FlagValue::separate || (flag.value == FlagValue::either && argument.value.empty());
  if (takes_next && at < words.size()) {
    argument.value = words[at++];
    argument.words.push_back(argument.value);
  }
  return argument;
}

// -Wp, and the -X flags hide other flags. Each of those becomes an argument, forwarded as it was.
void read_forwarded(const Words& words, size_t& at, std::vector<Argument>& arguments) {
  const std::string& forwarder = words[at];
  const bool is_list = forwarder.starts_with("-Wp,");
  Words inner = is_list ? split(words[at++].substr(4), ',') : Words{};
  while (!is_list && at + 1 < words.size() && words[at] == forwarder) {
    inner.push_back(words[at + 1]);
    at += 2;
  }
  for (size_t i = 0; i < inner.size();) {
    Argument argument = read_flag(inner, i);
    // Unlike the driver's, the preprocessor's -MD names its file.
    if ((argument.flag == "-MD" || argument.flag == "-MMD") && i < inner.size()) {
      argument.words.push_back(inner[i]);
      arguments.push_back({.role = Role::dependency, .flag = "-MF", .value = inner[i++]});
    }
    if (!is_among(std::array{Role::preprocessor, Role::precompiled, Role::dependency, Role::cosmetic}, argument.role)) {
      argument.role = Role::codegen;
      argument.flag = forwarder;
    }
    Words forwarded;
    for (const std::string& word : argument.words) append(forwarded, {forwarder, word});
    argument.words = is_list ? Words{"-Wp," + join(argument.words, ",")} : forwarded;
    arguments.push_back(std::move(argument));
  }
}

std::vector<Argument> read_arguments(const Words& words, bool cxx_driver) {
  std::vector<Argument> arguments;
  std::string language;
  bool only_files = false;
  for (size_t at = 0; at < words.size();) {
    const std::string& word = words[at];
    if (word == "--" && !only_files) {
      only_files = true;
      ++at;
    } else if (only_files || !word.starts_with('-') || word == "-") {
      const std::string kind = language.empty() ? std::string(language_of(word, cxx_driver)) : language;
      const std::string file = only_files && word.starts_with('-') ? "./" + word : word;
      arguments.push_back(
          {.role = kind.empty() ? Role::link_input : Role::source, .words = {file}, .value = file, .language = kind});
      ++at;
    } else if (word.starts_with("-Wp,") || ((word == "-Xclang" || word == "-Xpreprocessor") && at + 1 < words.size())) {
      read_forwarded(words, at, arguments);
    } else {
      const Argument& flag = arguments.emplace_back(read_flag(words, at));
      if (flag.role == Role::language) language = flag.value == "none" ? "" : flag.value;
    }
  }
  return arguments;
}

// Build systems try out the compiler, and must see exactly what it does.
bool is_trial(const fs::path& path) {
  const std::string& text = path.native();
  if (text.starts_with("/dev/") && !text.starts_with("/dev/shm/")) return true;
  if (path.filename() == "-" || path.stem() == "conftest" || path.filename().native().starts_with("conftest."))
    return true;
  constexpr std::string_view trial_folders[] = {"/CMakeTmp/", "/CMakeScratch/", "/CompilerIdC", "/meson-private/"};
  return std::ranges::any_of(trial_folders, [&](std::string_view folder) { return contains(text, folder); });
}

std::optional<UnitKind> kind_of(const std::string& language) {
  if (language == "c" || language == "c++") return UnitKind::source;
  if (language == "c-header" || language == "c++-header") return UnitKind::precompiled_header;
  if (language.starts_with("assembler")) return UnitKind::assembly;
  if (language == "c++-module" || language == "c++-user-header" || language == "c++-system-header")
    return UnitKind::modular;
  return std::nullopt;
}

}  // namespace

bool is_compiler_name(std::string_view name) {
  name = name.substr(0, name.find_last_not_of("0123456789.-") + 1);
  name = name.substr(name.rfind('-') + 1);
  return name == "cc" || name == "c++" || name == "gcc" || name == "g++" || name == "clang" || name == "clang++";
}

std::optional<CompilerCommand> CompilerCommand::parse(const Words& words, const fs::path& directory) {
  const auto at = words.empty() ? std::nullopt : find_compiler(words);
  if (!at) return std::nullopt;
  CompilerCommand command;
  command.words_ = words;
  command.directory_ = directory;
  command.compiler_ = words[*at];
  command.first_argument_ = *at + 1;
  command.arguments_ = read_arguments(expand_response_files({words.begin() + *at + 1, words.end()}),
                                      contains(file_name(command.compiler_), "++"));
  size_t sources = 0;
  size_t headers = 0;
  size_t link_inputs = 0;
  for (const Argument& argument : command.arguments_) {
    const bool is_file = argument.role == Role::source || argument.role == Role::output;
    if (argument.role == Role::no_object || (is_file && is_trial(directory / argument.value))) return std::nullopt;
    if (argument.role == Role::source && !kind_of(argument.language)) return std::nullopt;
    sources += argument.role == Role::source ? 1 : 0;
    headers += argument.language.ends_with("-header") ? 1 : 0;
    link_inputs += argument.role == Role::link_input ? 1 : 0;
  }
  command.links_ = std::ranges::count(command.arguments_, Role::compile_only, &Argument::role) == 0 &&
                   sources + link_inputs > headers;
  if (!command.links_ && sources == 0) return std::nullopt;
  return command;
}

const Argument* CompilerCommand::find(std::string_view flag) const {
  const auto last = std::ranges::find(arguments_.rbegin(), arguments_.rend(), flag, &Argument::flag);
  return last == arguments_.rend() ? nullptr : &*last;
}

bool CompilerCommand::has_flag(std::string_view prefix) const {
  return std::ranges::any_of(arguments_, [&](const Argument& argument) {
    return !argument.flag.empty() && (argument.flag + argument.value).starts_with(prefix);
  });
}

bool CompilerCommand::has_unknown_launcher() const {
  // `cmake -E time`, `cmake -E __run_co_compile` and `ctest --launch` have options of their own.
  if (is_among(Words{"cmake", "ctest"}, file_name(words_.front()))) return false;
  return std::any_of(words_.begin(), words_.begin() + static_cast<std::ptrdiff_t>(first_argument_) - 1,
                     [](const std::string& word) {
                       const std::string name = file_name(word);
                       return !is_among(launcher_names, name) && !is_among(Words{"env", "nice", "time"}, name) &&
                              !starts_with_any(word, {"CCACHE_", "SCCACHE_"});
                     });
}

bool CompilerCommand::links_library() const {
  return std::ranges::any_of(arguments_, [](const Argument& argument) {
    const bool is_forwarded = argument.flag == "-Wl," || argument.flag == "-Xlinker";
    const Words flags = is_forwarded ? split(argument.value, ',') : Words{argument.flag + argument.value};
    return !argument.flag.empty() && (is_among(flags, "-shared") || is_among(flags, "--shared"));
  });
}

fs::path CompilerCommand::link_output() const {
  const auto output = std::ranges::find(arguments_, Role::output, &Argument::role);
  const fs::path path = absolute(output == arguments_.end() ? "a.out" : output->value);
  return real_path(path.parent_path()) / path.filename();
}

Unit CompilerCommand::unit_of(const Argument& source) const {
  Unit unit{.kind = *kind_of(source.language), .compiler = compiler_, .language = source.language};
  const fs::path path = absolute(source.value);
  unit.source = real_path(path.parent_path()) / path.filename();
  if (unit.kind == UnitKind::precompiled_header && (links_ || find("-o") == nullptr)) {
    unit.output = unit.source + ".gch";
  } else if (links_ || std::ranges::count(arguments_, Role::output, &Argument::role) > 0) {
    unit.output = link_output();
  } else {
    unit.output = absolute(path.stem().string() + ".o");
  }
  for (const Argument& argument : arguments_) {
    if (argument.role == Role::codegen) {
      append(unit.codegen_flags, argument.words);
    } else if (argument.role == Role::preprocessor) {
      // A forced include that is not in the current folder is looked for along the include path.
      const bool is_forced = argument.flag == "-include" || argument.flag == "-imacros";
      const bool anchor = argument.is_path && (!is_forced || fs::exists(absolute(argument.value)));
      unit.preprocessor_flags.push_back(argument.flag + (anchor ? absolute(argument.value).string() : argument.value));
    }
  }
  return unit;
}

size_t CompilerCommand::source_count() const { return std::ranges::count(arguments_, Role::source, &Argument::role); }

// CMake gives every C++20 unit a file for GCC's mapper, with a line for each module that it provides or imports.
bool CompilerCommand::maps_no_module() const {
  const Argument* mapper = find("-fmodule-mapper=");
  if (mapper == nullptr || !mapper->value.ends_with(".modmap")) return false;
  const auto text = try_read_file(absolute(mapper->value));
  const auto names_none = [](const std::string& line) { return trim(line).empty() || line.starts_with("$root "); };
  return text && std::ranges::all_of(split(*text, '\n'), names_none);
}

bool CompilerCommand::is_modular(const Unit& unit, const ModuleScan& uses_modules) const {
  if (unit.kind == UnitKind::modular || unit.kind == UnitKind::assembly) return unit.kind == UnitKind::modular;
  if (find("--precompile") != nullptr) return true;
  if (!has_flag("-fmodule") && !has_flag("-fprebuilt-module")) return false;
  if (has_flag("-fmodule-header") || has_flag("-fmodule-only")) return true;
  // GCC then makes a header unit of a header, where Clang still precompiles it.
  if (unit.kind == UnitKind::precompiled_header) return !contains(file_name(compiler_), "clang");
  if (maps_no_module()) return false;
  return !uses_modules || uses_modules(*this, unit);
}

std::vector<Unit> CompilerCommand::units(const ModuleScan& uses_modules) const {
  std::vector<Unit> units;
  for (const Argument& source : arguments_) {
    if (source.role != Role::source) continue;
    Unit& unit = units.emplace_back(unit_of(source));
    if (!is_modular(unit, uses_modules)) continue;
    unit.kind = UnitKind::modular;
    for (const Argument& argument : arguments_) {
      if (argument.role == Role::module_map) append(unit.codegen_flags, argument.words);
    }
  }
  return units;
}

std::optional<fs::path> CompilerCommand::depfile(const Unit& unit) const {
  if (find("-MD") == nullptr && find("-MMD") == nullptr) return std::nullopt;
  if (const Argument* named = find("-MF")) return absolute(named->value);
  return fs::path(unit.output).replace_extension(".d");
}

Words CompilerCommand::arguments_without(std::initializer_list<Role> roles) const {
  Words words;
  for (const Argument& argument : arguments_) {
    if (!is_among(roles, argument.role)) append(words, argument.words);
  }
  return words;
}

Words CompilerCommand::arguments_for(const Unit& unit) const {
  Words words = arguments_without({Role::source, Role::link_input, Role::output, Role::language, Role::compile_only,
                                   Role::dependency, Role::precompiled, Role::link});
  for (const Argument& argument : arguments_) {
    if (argument.role == Role::source && unit_of(argument).source == unit.source) {
      append(words, {"-x", unit.language, argument.value});
      break;
    }
  }
  return words;
}

Words CompilerCommand::words_with(const Words& flags) const {
  Words words = words_;
  words.insert(words.begin() + static_cast<std::ptrdiff_t>(first_argument_), flags.begin(), flags.end());
  return words;
}

CompilerCommand CompilerCommand::with_arguments(const Words& arguments) const {
  Words words = words_with(arguments);
  words.resize(first_argument_ + arguments.size());
  return parse(words, directory_).value();
}

CompilerCommand CompilerCommand::compile_of(const Unit& unit, const fs::path& object) const {
  if (!links_ && source_count() == 1) return *this;
  Words words;
  for (const Argument& argument : arguments_) {
    if (argument.role == Role::dependency || argument.role == Role::precompiled) append(words, argument.words);
  }
  if (const auto listing = depfile(unit); listing && links_) {
    const Argument* output = find("-o");
    if (find("-MF") == nullptr) append(words, {"-MF", *listing});
    if (find("-MT") == nullptr && find("-MQ") == nullptr)
      append(words, {"-MQ", output != nullptr ? output->value : "a.out"});
  }
  append(words, arguments_for(unit));
  words.emplace_back("-c");
  if (links_) append(words, {"-o", object});
  return with_arguments(words);
}

CompilerCommand CompilerCommand::link_of(const std::map<std::string, std::string>& objects) const {
  if (source_count() == 0) return *this;
  constexpr std::array only_for_compiles{Role::source, Role::language, Role::dependency, Role::preprocessor,
                                         Role::precompiled};
  Words words;
  for (const Argument& argument : arguments_) {
    const auto object = argument.role == Role::source ? objects.find(unit_of(argument).source) : objects.end();
    if (object != objects.end()) words.push_back(object->second);
    if (!is_among(only_for_compiles, argument.role)) append(words, argument.words);
  }
  return with_arguments(words);
}

}  // namespace flakecov
