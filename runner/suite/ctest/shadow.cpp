#include "runner/suite/ctest/shadow.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "runner/suite/ctest/listing_cache.h"
#include "support/error.h"
#include "support/json.h"

namespace flakecov {
namespace {

constexpr std::string_view counting = R"(
  get_property(call GLOBAL PROPERTY flakecov_calls)
  math(EXPR call "0${call} + 1")
  set_property(GLOBAL PROPERTY flakecov_calls ${call})
)";

// CTest's listing omits a command whose program is missing, though a fixture may yet build it, and mangles what is not
// UTF-8. So it is given a program that exists, with the call's number and the real words in hexadecimal.
constexpr std::string_view listing = R"(
  set(words ${call})
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 1 ${last})
    string(HEX "${ARGV${index}}" word)
    list(APPEND words x${word})
  endforeach()
  _add_test("${ARGV0}" /bin/sh ${words})
)";

constexpr std::string_view running = R"(
  if(COMMAND flakecov_add_${call})
    cmake_language(CALL flakecov_add_${call} "${ARGV0}")
  endif()
)";

// CTest waits only for the first test of a name, so a fixture would be cleaned up under its other copies. Each further
// copy therefore has a suffix, and whatever is said of the name is said of those too. CTest ignores an unknown name in
// DEPENDS. The call is evaluated from text, because a list would split the values that hold semicolons.
constexpr std::string_view forwarding_properties = R"cmake(
function(set_tests_properties)
  set(code "")
  set(previous "")
  set(in_names 1)
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE ${last})
    set(word "${ARGV${index}}")
    if(word MATCHES "^PROPERTIES$")
      set(in_names 0)
    elseif(in_names)
      get_property(suffixes GLOBAL PROPERTY "flakecov_suffixes ${word}")
      list(REMOVE_DUPLICATES suffixes)
      foreach(suffix IN LISTS suffixes)
        string(APPEND code " \"\${ARGV${index}}${suffix}\"")
      endforeach()
    elseif(previous MATCHES "^DEPENDS$")
      foreach(name IN LISTS word)
        foreach(suffix IN LISTS flakecov_all_suffixes)
          string(APPEND ARGV${index} ";${name}${suffix}")
        endforeach()
      endforeach()
    endif()
    string(APPEND code " \"\${ARGV${index}}\"")
    set(previous "${word}")
  endforeach()
  cmake_language(EVAL CODE "_set_tests_properties(${code})")
endfunction()
)cmake";

std::string copy_suffix(size_t copy) { return copy == 0 ? "" : " #" + std::to_string(copy + 1); }

std::string suffix_list(size_t copies) {
  std::string list;
  for (size_t copy = 1; copy < copies; ++copy) list += " \"" + copy_suffix(copy) + "\"";
  return list;
}

std::string cmake_quoted(std::string text) {
  for (const std::string special : {"\\", "\"", "$"}) text = replace_all(std::move(text), special, "\\" + special);
  return "\"" + replace_all(std::move(text), "\r", "\\r") + "\"";
}

std::vector<fs::path> settings_files(const fs::path& build_dir) {
  return {build_dir / "CTestCustom.cmake", build_dir / "CTestCustom.ctest", build_dir / "DartConfiguration.tcl"};
}

fs::path write_shadow(const DriverContext& context, const std::string& definitions, std::string_view body) {
  const fs::path build_dir = context.project.build_dir;
  fs::path shadow = context.launches.fresh_path();
  write_file(shadow / "CTestTestfile.cmake", definitions + "function(add_test)" + std::string(counting) +
                                                 std::string(body) + "endfunction()\nsubdirs(" +
                                                 cmake_quoted(build_dir) + ")\n");
  for (const fs::path& file : settings_files(build_dir)) {
    // CTest moves to the last BuildDirectory that DartConfiguration.tcl names.
    const std::string ending = file.extension() == ".tcl" ? "\nBuildDirectory: " + shadow.string() + "\n" : "";
    if (const auto contents = try_read_file(file)) write_file(shadow / file.filename(), *contents + ending);
  }
  return shadow;
}

std::string from_hex(const std::string& word) {
  std::string bytes;
  for (size_t at = 1; at + 1 < word.size(); at += 2) bytes += static_cast<char>(std::stoi(word.substr(at, 2), {}, 16));
  return bytes;
}

// As CTest looks: from the test's folder, in the folders of configurations, and on its own PATH.
std::string locate_program(const std::string& name, const fs::path& directory) {
  const fs::path given = directory / name;
  for (const char* configuration : {"", "Release", "Debug", "MinSizeRel", "RelWithDebInfo"}) {
    const fs::path candidate = given.parent_path() / configuration / given.filename();
    if (std::error_code ignored; fs::is_regular_file(candidate, ignored)) return candidate.lexically_normal();
  }
  return contains(name, "/") ? given : find_program(name).value_or(given);
}

void set_property(CTestEntry& entry, const std::string& name, const Json& value) {
  SuiteTest& test = entry.test;
  const auto append_to = [&](Words& words) { words.insert(words.end(), value.begin(), value.end()); };
  static const std::set<std::string> scheduling{"COST",           "LABELS",      "PROCESSOR_AFFINITY",
                                                "ATTACHED_FILES", "MEASUREMENT", "ATTACHED_FILES_ON_FAIL"};
  if (name == "WORKING_DIRECTORY") {
    test.directory = value.get<std::string>();
  } else if (name == "TIMEOUT") {
    test.timeout_seconds = value;
  } else if (name == "DISABLED") {
    test.disabled = value;
  } else if (name == "DEPENDS") {
    append_to(test.prerequisites);
  } else if (name == "FIXTURES_SETUP" || name == "FIXTURES_CLEANUP") {
    append_to(entry.served_fixtures);
  } else if (name == "ENVIRONMENT") {
    for (const std::string& assignment : value.get<Words>()) {
      const size_t equals = assignment.find('=');
      if (equals != std::string::npos) test.environment[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
  } else if (name == "RESOURCE_LOCK" || name == "RESOURCE_GROUPS" || name == "RUN_SERIAL" || name == "PROCESSORS") {
    test.is_exclusive = true;
  } else if (!scheduling.contains(name)) {
    if (name == "FIXTURES_REQUIRED") append_to(entry.required_fixtures);
    test.properties[name] = value.dump();
  }
}

// gtest_discover_tests puts a parameter's printed value in place of its index, and that may be an address.
std::string stable_name(const std::string& name, const Words& command) {
  static const std::string filter = "--gtest_filter=";
  const auto word = std::ranges::find_if(command, [](const std::string& one) { return one.starts_with(filter); });
  if (word == command.end() || !(contains(name, "0x") || contains(name, "-byte object <"))) return name;
  const std::string selected = word->substr(filter.size());
  const size_t stem = name.find(selected.substr(0, selected.rfind('/') + 1));
  return stem == std::string::npos || !contains(selected, "/") ? name : name.substr(0, stem) + selected;
}

CTestEntry read_entry(const Json& listed) {
  const Words words = listed.at("command");
  CTestEntry entry{.call = std::stoul(words.at(1)), .name = listed.at("name")};
  for (const Json& property : listed.value("properties", Json::array())) {
    set_property(entry, property.at("name"), property.at("value"));
  }
  Words& command = entry.test.command;
  std::transform(words.begin() + 2, words.end(), std::back_inserter(command), from_hex);
  if (command.at(0) != "NOT_AVAILABLE") command[0] = locate_program(command[0], entry.test.directory);
  entry.test.name = stable_name(entry.name, command);
  return entry;
}

void rename_entries(std::vector<CTestEntry>& entries) {
  std::vector<SuiteTest> tests;
  tests.reserve(entries.size());
  for (CTestEntry& entry : entries) tests.push_back(std::move(entry.test));
  make_names_unique(tests);
  std::map<std::string, std::string> names;
  for (size_t at = 0; at < tests.size(); ++at) names.try_emplace(entries[at].name, tests[at].name);
  for (size_t at = 0; at < tests.size(); ++at) {
    for (std::string& name : tests[at].prerequisites) name = names.try_emplace(name, name).first->second;
    entries[at].test = std::move(tests[at]);
  }
}

Words without_options(const Words& arguments, const std::set<std::string>& flags, const std::set<std::string>& valued) {
  Words kept;
  for (size_t at = 0; at < arguments.size(); ++at) {
    const std::string& word = arguments[at];
    if (valued.contains(word)) {
      ++at;
    } else if (!flags.contains(word) && !valued.contains(word.substr(0, word.find('=')))) {
      kept.push_back(word);
    }
  }
  return kept;
}

Words without_printing_options(const Words& arguments) {
  return without_options(
      arguments,
      {"-V", "--verbose", "-VV", "--extra-verbose", "--debug", "-Q", "--quiet", "--progress", "--output-on-failure"},
      {"--max-width"});
}

}  // namespace

std::vector<CTestEntry> list_ctest_entries(const DriverContext& context) {
  Words words = without_printing_options(context.settings.test_args);
  words.insert(words.begin(), {"ctest", "--show-only=json-v1"});
  const ProcessResult listed = run_ctest_listing(context, {words, write_shadow(context, "", listing)},
                                                 settings_files(context.project.build_dir));
  // The project's own files may print before the listing.
  const size_t start = listed.output.find("{\n  \"backtraceGraph\"");
  if (!listed.ok() || start == std::string::npos) {
    throw Error("`" + shell_join(words) + "` could not list the tests\n" + listed.output.substr(0, 2000));
  }
  std::vector<CTestEntry> entries;
  try {
    Json report;
    std::istringstream(listed.output.substr(start)) >> report;
    for (const Json& test : report.at("tests")) entries.push_back(read_entry(test));
  } catch (const std::exception& failure) {
    throw Error(std::string("cannot read CTest's list of tests: ") + failure.what());
  }
  rename_entries(entries);
  return entries;
}

fs::path write_ctest_shadow(const DriverContext& context, const std::map<size_t, std::vector<Words>>& commands) {
  std::string definitions;
  size_t most_copies = 0;
  for (const auto& [call, variants] : commands) {
    most_copies = std::max(most_copies, variants.size());
    definitions += "function(flakecov_add_" + std::to_string(call) + " name)\n";
    if (variants.size() > 1) {
      definitions +=
          "  set_property(GLOBAL APPEND PROPERTY \"flakecov_suffixes ${name}\"" + suffix_list(variants.size()) + ")\n";
    }
    for (size_t copy = 0; copy < variants.size(); ++copy) {
      definitions += "  _add_test(\"${name}" + copy_suffix(copy) + "\"";
      for (const std::string& word : variants[copy]) definitions += " " + cmake_quoted(word);
      definitions += ")\n";
    }
    definitions += "endfunction()\n";
  }
  if (most_copies > 1) {
    definitions += "set(flakecov_all_suffixes" + suffix_list(most_copies) + ")" + std::string(forwarding_properties);
  }
  return write_shadow(context, definitions, running);
}

Words ctest_run_arguments(const Words& arguments) {
  return without_options(without_printing_options(arguments), {"-U", "--union", "--rerun-failed"},
                         {"-R", "--tests-regex", "-E", "--exclude-regex", "-L", "--label-regex", "-LE",
                          "--label-exclude", "-I", "--tests-information", "--tests-from-file", "--exclude-from-file"});
}

}  // namespace flakecov
