#include "runner/suite/ctest/global_settings.h"

#include <algorithm>
#include <array>
#include <set>

#include "runner/suite/ctest/test_preset.h"

namespace flakecov {
namespace {

CTestArguments arguments_with(const TestPreset& preset, const Settings& settings, const fs::path& build_dir) {
  Words words = preset.arguments;
  append(words, settings.test_args);
  CTestArguments arguments = read_ctest_arguments(words, build_dir);
  arguments.for_tests.insert(arguments.for_tests.begin(), preset.for_tests.begin(), preset.for_tests.end());
  return arguments;
}

// What `cmake --build` has built. Empty unless the generator has several configurations.
std::string built_configuration(const Words& build_args, const fs::path& build_dir) {
  if (!fs::exists(build_dir / "CMakeFiles/common.ninja")) return "";
  for (size_t at = build_args.size(); at-- > 0;) {
    if (build_args[at].starts_with("--config=")) return build_args[at].substr(build_args[at].find('=') + 1);
    if (at > 0 && build_args[at - 1] == "--config") return build_args[at];
  }
  constexpr std::string_view inclusion = "\ninclude CMakeFiles/impl-";
  const std::string text = try_read_file(build_dir / "build.ninja").value_or("");
  const size_t found = text.find(inclusion);
  if (found == std::string::npos) return "";
  const size_t start = found + inclusion.size();
  return text.substr(start, text.find(".ninja", start) - start);
}

std::map<std::string, std::string> dart_settings(const std::string& text, const Words& overwrites) {
  std::map<std::string, std::string> settings;
  const auto take = [&](std::string_view line, char separator) {
    const size_t at = line.find(separator);
    if (at == std::string_view::npos || line.starts_with('#')) return;
    settings[std::string(line.substr(0, at))] = trim(line.substr(at + 1));
  };
  for (const std::string& line : split(replace_all(text, "\\\n", ""), '\n')) take(trim(line), ':');
  for (const std::string& overwrite : overwrites) take(overwrite, '=');
  return settings;
}

// These name the machine, or concern a dashboard's other steps.
bool is_harmless_dart_setting(const std::string& key) {
  static const std::set<std::string> keys{"SourceDirectory",
                                          "BuildDirectory",
                                          "CostDataFile",
                                          "Site",
                                          "BuildName",
                                          "LabelsForSubprojects",
                                          "NightlyStartTime",
                                          "ConfigureCommand",
                                          "MakeCommand",
                                          "UseLaunchers",
                                          "TestLoad",
                                          "CurlOptions",
                                          "DefaultCTestConfigurationType",
                                          "CTestTestCoverageMergeExecutable",
                                          "CTestTestCoverageDataExecutable"};
  static constexpr std::array starts{"Submit",      "CTestSubmit", "TLS",      "Update",        "CVS",
                                     "SVN",         "GIT",         "P4",       "Compiler",      "Coverage",
                                     "MemoryCheck", "Purify",      "Valgrind", "CudaSanitizer", "DrMemory"};
  return keys.contains(key) || std::ranges::any_of(starts, [&](const char* start) { return key.starts_with(start); });
}

void read_dart_configuration(GlobalSettings& global, const fs::path& build_dir) {
  std::optional<std::string> text = try_read_file(build_dir / "CTestConfiguration.ini");
  if (!text) text = try_read_file(build_dir / "DartConfiguration.tcl");
  global.dart_configuration = text.value_or("");
  for (const auto& [key, value] : dart_settings(global.dart_configuration, global.arguments.overwrites)) {
    if (key == "TimeOut") {
      global.timeout_seconds = std::max(std::atoi(value.c_str()), 0);
    } else if (!value.empty() && !is_harmless_dart_setting(key)) {
      global.compared["DartConfiguration " + key] = value;
    }
  }
}

}  // namespace

GlobalSettings read_global_settings(const DriverContext& context) {
  const fs::path build_dir = context.project.build_dir;
  const TestPreset preset = choose_test_preset(context.settings, build_dir);
  for (const std::string& note : preset.notes) context.progress.note(note);
  GlobalSettings global{.program = fs::absolute(find_program("ctest").value_or("ctest")),
                        .preset = preset.name,
                        .arguments = arguments_with(preset, context.settings, build_dir),
                        .variables = preset.variables,
                        .compared = preset.compared};
  CTestArguments& arguments = global.arguments;
  if (arguments.configuration.empty()) {
    arguments.configuration = built_configuration(context.settings.build_args, build_dir);
    if (!arguments.configuration.empty()) append(arguments.running, {"-C", arguments.configuration});
  }
  if (!arguments.configuration.empty()) {
    // CTest sets this too, but it does not start the hooks.
    global.variables.values["CMAKE_CONFIG_TYPE"] = global.compared["configuration"] = arguments.configuration;
  }
  read_dart_configuration(global, build_dir);
  if (arguments.timeout_seconds > 0) global.timeout_seconds = arguments.timeout_seconds;
  global.custom = read_custom_file(context, global.variables.values);
  global.variables.add(global.custom.variables);
  global.compared.insert(arguments.compared.begin(), arguments.compared.end());
  global.compared.insert(global.custom.compared.begin(), global.custom.compared.end());
  return global;
}

std::string configuration_to_test(const Settings& settings) {
  return arguments_with(choose_test_preset(settings, settings.build_dir), settings, settings.build_dir).configuration;
}

}  // namespace flakecov
