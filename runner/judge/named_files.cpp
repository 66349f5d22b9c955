#include "runner/judge/named_files.h"

#include "instrument/command/flag_table.h"
#include "runner/build/object_file.h"
#include "runner/file_kinds.h"

namespace flakecov {
namespace {

// "cart.cpp:11" or "cart.cpp(11)", perhaps with the backslashes of a regular expression.
bool names_line_of(std::string_view text, const fs::path& name) {
  const std::string stem = name.stem();
  const std::string ending = name.extension();
  for (size_t at = text.find(stem); at != std::string_view::npos; at = text.find(stem, at + 1)) {
    std::string rest(text.substr(at + stem.size(), ending.size() + 12));
    std::erase(rest, '\\');
    const bool has_separator = rest.starts_with(ending + ":") || rest.starts_with(ending + "(");
    if (has_separator && rest[ending.size() + 1] >= '1' && rest[ending.size() + 1] <= '9') return true;
  }
  return false;
}

bool names_file(std::string_view text, const std::string& name) {
  const auto continues_name = [&](size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_' || text[at] == '.');
  };
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    if (!continues_name(at - 1) && !continues_name(at + name.size())) return true;
  }
  return false;
}

}  // namespace

NamedFiles::NamedFiles(const BuiltProject& project, fs::path root) : root_(std::move(root)) {
  for (const ChangedInput& input : project.inputs) {
    if (input.status == FileStatus::modified && input.compiled && !language_of(input.path, false).empty()) {
      edited_sources_.insert(fs::path(input.path).filename());
    }
    if (input.is_output || input.status == FileStatus::modified) continue;
    if (input.status == FileStatus::deleted || is_document(input.path))
      came_or_went_.insert(fs::path(input.path).filename());
  }
}

std::string NamedFiles::named_in(std::string_view text) const {
  for (const fs::path& name : edited_sources_) {
    if (names_line_of(text, name)) return "it names a line of " + name.string() + ", which was edited";
  }
  for (const std::string& name : came_or_went_) {
    if (names_file(text, name)) return "it names " + name + ", which was added or deleted";
  }
  return "";
}

const std::string& NamedFiles::named_in_file(const std::string& path) const {
  constexpr uintmax_t largest_file = uintmax_t{1} << 30;
  const auto [entry, is_new] = by_path_.try_emplace(path);
  std::error_code missing;
  if (!is_new || (fs::exists(path, missing) && !fs::is_regular_file(path, missing))) return entry->second;
  const auto text = fs::file_size(path, missing) <= largest_file ? try_read_file(path) : std::nullopt;
  return entry->second = text ? named_in(*text)
                              : "it used " + fs::path(path).filename().string() +
                                    ", which can no longer be searched for the names of changed files";
}

bool NamedFiles::handles_assertions(const std::string& program) const {
  const auto [entry, is_new] = handlers_.try_emplace(program);
  if (!is_new) return entry->second;
  const SymbolTable symbols(program);
  const bool holds_c_library = symbols.defines("__libc_start_main");
  return entry->second = symbols.defines("__wrap___assert_fail") ||
                         symbols.defines("_ZN5boost16assertion_failedEPKcS1_S1_l") ||
                         (!holds_c_library && (symbols.defines("__assert_fail") || symbols.defines("__assert_func")));
}

std::string NamedFiles::named_by(const Observation& test, const PathHistory& history) const {
  if (edited_sources_.empty() && came_or_went_.empty()) return "";
  const SuiteTest& definition = test.trial->execution.test;
  Words texts = definition.command;
  for (const auto& [name, value] : definition.properties) texts.push_back(value);
  std::string named = named_in(join(texts, "\n"));
  for (const KnownModule* module : test.scan->started) {
    if (named.empty()) named = named_in_file(module->path);
    if (named.empty() && !edited_sources_.empty() && handles_assertions(module->path))
      named = "it has a handler of its own for assertions, whose lines may have moved";
  }
  for (const auto& [path, use] : test.scan->uses) {
    if (!named.empty() || !use.read || !(is_within(path, root_) || is_within(path, definition.directory))) continue;
    // A program is sought in places where it never was.
    if (std::error_code missing; fs::exists(path, missing) || history.writers_of(path) != nullptr)
      named = named_in_file(std::string(path));
  }
  return named;
}

}  // namespace flakecov
