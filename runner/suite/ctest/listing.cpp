#include "runner/suite/ctest/listing.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "runner/suite/ctest/cmake_code.h"
#include "runner/suite/ctest/listing_cache.h"
#include "runner/suite/ctest/shadow.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/json.h"
#include "support/paths.h"

namespace flakecov {
namespace {

// CTest's listing omits a command whose program is missing, though a fixture may yet build it, and mangles what is not
// UTF-8. So it is given a program that exists, with the call's number and the real words in hexadecimal.
constexpr std::string_view listing_a_test = R"(
  set(words ${call})
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 1 ${last})
    string(HEX "${ARGV${index}}" word)
    list(APPEND words x${word})
  endforeach()
  _add_test("${ARGV0}" /bin/sh ${words})
)";

// Which properties the listing shows depends on CTest's version: TIMEOUT 0, TIMEOUT_SIGNAL_NAME and a project's own are
// among those that it may omit. So each that is not always shown is also added to ATTACHED_FILES, which is.
constexpr std::string_view listing_all_properties = R"cmake(
string(JOIN "|" flakecov_shown ATTACHED_FILES ATTACHED_FILES_ON_FAIL DEPENDS DISABLED ENVIRONMENT
  ENVIRONMENT_MODIFICATION FAIL_REGULAR_EXPRESSION FIXTURES_CLEANUP FIXTURES_REQUIRED FIXTURES_SETUP LABELS MEASUREMENT
  PASS_REGULAR_EXPRESSION PROCESSORS PROCESSOR_AFFINITY REQUIRED_FILES RESOURCE_GROUPS RESOURCE_LOCK RUN_SERIAL
  SKIP_REGULAR_EXPRESSION SKIP_RETURN_CODE TIMEOUT_AFTER_MATCH WILL_FAIL WORKING_DIRECTORY)
function(set_tests_properties)
  set(code "")
  set(expected name)
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE ${last})
    string(APPEND code " \"\${ARGV${index}}\"")
    if(expected MATCHES "^key")
      set(key "${ARGV${index}}")
      set(expected value)
    elseif(expected MATCHES "^value")
      if(NOT key MATCHES "^(${flakecov_shown}|_BACKTRACE_TRIPLES)$")
        string(HEX "${key}" key)
        string(HEX "${ARGV${index}}" value)
        string(APPEND code " ATTACHED_FILES flakecov-property:x${key}:x${value}")
      endif()
      set(expected key)
    elseif(ARGV${index} MATCHES "^PROPERTIES$")
      set(expected key)
    endif()
  endforeach()
  cmake_language(EVAL CODE "_set_tests_properties(${code})")
endfunction()
)cmake";

using Properties = std::map<std::string, Json>;

Properties properties_of(const Json& listed) {
  Properties properties;
  for (const Json& property : listed.value("properties", Json::array())) {
    // A listed cost may be the time of earlier runs.
    if (property.at("name") != "COST") properties[property.at("name")] = property.at("value");
  }
  for (const Json& file : Json(properties["ATTACHED_FILES"])) {
    const Words parts = split(file.get<std::string>(), ':');
    if (parts.size() != 3 || parts[0] != "flakecov-property") continue;
    properties[from_cmake_hex(parts[1])] = from_cmake_hex(parts[2]);
  }
  return properties;
}

double seconds_in(const Json& value) {
  return value.is_string() ? std::strtod(value.get<std::string>().c_str(), nullptr) : value.get<double>();
}

// As CTest looks: from the test's folder, in the folders of configurations, and on its own PATH.
std::string locate_program(const std::string& name, const fs::path& directory, const std::string& configuration,
                           const Environment& environment) {
  const fs::path given = directory / name;
  std::error_code ignored;
  for (const char* folder : {"", configuration.c_str(), "Release", "Debug", "MinSizeRel", "RelWithDebInfo"}) {
    const fs::path candidate = given.parent_path() / folder / given.filename();
    if (fs::is_regular_file(candidate, ignored)) return candidate.lexically_normal();
  }
  if (contains(name, "/")) return given;
  if (!environment.contains("PATH")) return find_program(name).value_or(given);
  for (const std::string& folder : split(environment.at("PATH").value_or(""), ':')) {
    if (const auto found = find_program(directory / folder / name); found && fs::is_regular_file(*found, ignored)) {
      return *found;
    }
  }
  return given;
}

void set_property(CTestEntry& entry, const std::string& name, const Json& value) {
  SuiteTest& test = entry.test;
  const auto append_to = [&](Words& words) { words.insert(words.end(), value.begin(), value.end()); };
  static const std::set<std::string> harmless{"LABELS",      "ATTACHED_FILES",  "ATTACHED_FILES_ON_FAIL",
                                              "MEASUREMENT", "DEF_SOURCE_LINE", "_CMAKE_TEST_BUILD_DEPENDS"};
  static const std::set<std::string> exclusive{"RESOURCE_LOCK", "RESOURCE_GROUPS", "RUN_SERIAL", "PROCESSORS"};
  if (name == "WORKING_DIRECTORY") {
    test.directory = value.get<std::string>();
  } else if (name == "TIMEOUT") {
    if (seconds_in(value) >= 0) entry.time_limit = test.timeout_seconds = seconds_in(value);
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
  } else if (!harmless.contains(name)) {
    if (name == "FIXTURES_REQUIRED") append_to(entry.required_fixtures);
    test.is_exclusive = test.is_exclusive || exclusive.contains(name);
    test.properties[name] = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
}

int grace_seconds_of(const Properties& properties) {
  if (!properties.contains("TIMEOUT_SIGNAL_NAME")) return 0;
  const auto period = properties.find("TIMEOUT_SIGNAL_GRACE_PERIOD");
  // CTest's default and its maximum.
  return period == properties.end() ? 1 : static_cast<int>(std::ceil(std::clamp(seconds_in(period->second), 1., 60.)));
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

CTestEntry read_entry(const Json& listed, const GlobalSettings& global, const SharedVariables& variables) {
  const Words words = listed.value("command", Words());
  if (words.size() < 3 || file_name(words[0]) != "sh") {
    throw Error(listed.at("name").dump() + " is not defined by add_test(), so it cannot be traced");
  }
  const Properties properties = properties_of(listed);
  CTestEntry entry{.call = std::stoul(words.at(1)),
                   .name = listed.at("name"),
                   .test = {.environment = variables.compared, .properties = global.compared},
                   .time_limit = global.timeout_seconds,
                   .grace_seconds = grace_seconds_of(properties)};
  if (global.timeout_seconds != default_ctest_timeout) entry.test.timeout_seconds = global.timeout_seconds;
  for (const auto& [name, value] : properties) set_property(entry, name, value);
  Words& command = entry.test.command;
  std::transform(words.begin() + 2, words.end(), std::back_inserter(command), from_cmake_hex);
  if (command.at(0) != "NOT_AVAILABLE") {
    command[0] = locate_program(command[0], entry.test.directory, global.arguments.configuration, variables.values);
  }
  entry.test.name = stable_name(entry.name, command);
  append(command, global.arguments.for_tests);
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

// The file decides what runs beside a test that asks for resources, and which of them it gets.
void compare_resource_spec(std::vector<CTestEntry>& entries, const fs::path& file) {
  if (file.empty()) return;
  const std::string hash = hash_text(Json::parse(try_read_file(file).value_or(""), nullptr, false, true).dump());
  for (CTestEntry& entry : entries) {
    if (entry.test.properties.contains("RESOURCE_GROUPS")) entry.test.properties["resource spec"] = hash;
  }
}

}  // namespace

CTestListing list_ctest_entries(const DriverContext& context, const GlobalSettings& global) {
  Words words{global.program, "--show-only=json-v1"};
  append(words, global.arguments.selecting);
  append(words, global.arguments.running);
  const fs::path shadow = context.launches.fresh_path();
  const std::string script = std::string(listing_all_properties) +
                             watch_variables(shadow_script(context.project.build_dir, listing_a_test), shadow) +
                             "file(WRITE " + cmake_quoted(shadow / resource_spec_note) +
                             " \"${CTEST_RESOURCE_SPEC_FILE}\")\n";
  write_shadow(shadow, global, script);
  const ListingResult listed = run_ctest_listing(context, {words, shadow, global.variables.values},
                                                 global.custom.settings + global.dart_configuration);
  // The project's own files may print before the listing.
  const size_t start = listed.output.find("{\n  \"backtraceGraph\"");
  if (!listed.ok || start == std::string::npos) {
    throw Error("`" + shell_join(words) + "` could not list the tests\n" + listed.output.substr(0, 2000));
  }
  CTestListing listing{.variables = global.variables};
  listing.variables.add(variables_set(shadow));
  try {
    Json report;
    std::istringstream(listed.output.substr(start)) >> report;
    for (const Json& test : report.at("tests")) listing.entries.push_back(read_entry(test, global, listing.variables));
  } catch (const std::exception& failure) {
    throw Error(std::string("cannot read CTest's list of tests: ") + failure.what());
  }
  rename_entries(listing.entries);
  const std::string& given_spec = global.arguments.resource_spec;
  compare_resource_spec(listing.entries, given_spec.empty() ? listed.resource_spec : given_spec);
  return listing;
}

}  // namespace flakecov
