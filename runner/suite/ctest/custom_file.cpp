#include "runner/suite/ctest/custom_file.h"

#include <algorithm>
#include <array>
#include <regex>
#include <set>

#include "runner/suite/ctest/cmake_code.h"
#include "support/error.h"
#include "support/hash.h"

namespace flakecov {
namespace {

// A line for each setting: its name, its value, and the value's elements.
constexpr std::string_view printing_settings = R"cmake(
get_cmake_property(names VARIABLES)
list(FILTER names INCLUDE REGEX "^CTEST_[A-Za-z0-9_]*$")
foreach(name IN LISTS names)
  string(HEX "${${name}}" value)
  string(APPEND flakecov_lines "${name} x${value}")
  foreach(element IN LISTS ${name})
    string(HEX "${element}" element)
    string(APPEND flakecov_lines " x${element}")
  endforeach()
  string(APPEND flakecov_lines "\n")
endforeach()
file(WRITE "${CMAKE_CURRENT_LIST_DIR}/settings" "${flakecov_lines}")
)cmake";

// These concern a dashboard's other steps, or how much output is reported.
bool is_harmless_custom_setting(const std::string& name) {
  static constexpr std::array starts{"CTEST_CUSTOM_ERROR_",         "CTEST_CUSTOM_WARNING_",
                                     "CTEST_CUSTOM_MAXIMUM_",       "CTEST_CUSTOM_COVERAGE_",
                                     "CTEST_EXTRA_COVERAGE_",       "CTEST_CUSTOM_TEST_OUTPUT_TRUNCATION",
                                     "CTEST_CUSTOM_MEMCHECK_IGNORE"};
  return std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
}

// If not, its settings do not show all that it does.
bool only_sets_variables(const std::string& script) {
  static const std::regex call(R"(^\s*(\w+)\s*\()");
  static const std::regex harmless("set|unset|list|string|math|message|if|elseif|else|endif|foreach|endforeach",
                                   std::regex::icase);
  return std::ranges::all_of(split(script, '\n'), [](const std::string& line) {
    std::smatch found;
    return !std::regex_search(line, found, call) || std::regex_match(found[1].str(), harmless);
  });
}

// As CTest splits a hook, which no shell sees: a quote counts only at the start of a word, and a backslash only
// outside quotes.
Words words_of_hook(const std::string& line) {
  Words words;
  for (size_t at = 0; (at = line.find_first_not_of(" \t", at)) != std::string::npos; ++at) {
    std::string& word = words.emplace_back();
    if (line[at] == '"' || line[at] == '\'') {
      const size_t end = std::min(line.find(line[at], at + 1), line.size());
      word = line.substr(at + 1, end - at - 1);
      at = end;
      continue;
    }
    for (; at < line.size() && line[at] != ' ' && line[at] != '\t'; ++at) {
      if (line[at] == '\\') ++at;
      if (at < line.size()) word += line[at];
    }
  }
  return words;
}

void take_custom_setting(CustomFile& custom, const Words& printed) {
  const std::string& name = printed.at(0);
  if (name == "CTEST_CUSTOM_PRE_TEST" || name == "CTEST_CUSTOM_POST_TEST") {
    for (size_t at = 2; at < printed.size(); ++at) {
      const Words command = words_of_hook(from_cmake_hex(printed[at]));
      if (!command.empty()) (name == "CTEST_CUSTOM_PRE_TEST" ? custom.pre_test : custom.post_test).push_back(command);
    }
    return;
  }
  const std::string value = from_cmake_hex(printed.at(1));
  custom.settings += "set(" + name + " " + cmake_quoted(value) + ")\n";
  if (!value.empty() && !is_harmless_custom_setting(name)) custom.compared[name] = value;
}

}  // namespace

CustomFile read_custom_file(const DriverContext& context, const Environment& environment) {
  const fs::path build_dir = context.project.build_dir;
  const fs::path file =
      build_dir / (fs::exists(build_dir / "CTestCustom.cmake") ? "CTestCustom.cmake" : "CTestCustom.ctest");
  const std::optional<std::string> script = try_read_file(file);
  if (!script) return {};

  const fs::path folder = context.launches.fresh_path();
  write_file(folder / "read.cmake",
             watch_variables("include(" + cmake_quoted(file) + ")\n", folder) + std::string(printing_settings));
  const fs::path cmake = fs::absolute(find_program("cmake").value_or("cmake"));
  const ProcessResult result = run_process({{cmake, "-P", folder / "read.cmake"}, build_dir, environment});
  if (!result.ok()) throw Error("cannot read " + file.string() + "\n" + result.output.substr(0, 2000));

  CustomFile custom{.variables = variables_set(folder)};
  for (const std::string& line : split(read_file(folder / "settings"), '\n')) {
    take_custom_setting(custom, split(line, ' '));
  }
  if (!only_sets_variables(*script)) {
    const std::string portable =
        replace_all(replace_all(*script, build_dir.string(), "<build>"), context.settings.root.string(), "<root>");
    custom.compared["CTestCustom"] = hash_text(portable);
  }
  return custom;
}

}  // namespace flakecov
