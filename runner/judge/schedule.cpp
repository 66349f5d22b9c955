#include "runner/judge/schedule.h"

#include <algorithm>
#include <array>

#include "runner/salted_hash.h"
#include "support/hash.h"
#include "support/process.h"

namespace flakecov {
namespace {

constexpr std::string_view gtest_filter_option = "--gtest_filter=";
constexpr std::string_view gtest_discovery_option = "--gtest_also_run_disabled_tests";

bool is_case_selector(const std::string& argument, const Execution& execution) {
  static constexpr std::array<std::string_view, 5> options = {gtest_filter_option, gtest_discovery_option,
                                                              "--test-case=", "-tc=", "--run_test="};
  if (std::ranges::any_of(options, [&](std::string_view option) { return argument.starts_with(option); })) return true;
  // Catch2 takes the name itself, with its special characters escaped.
  const auto& processes = execution.trace.processes;
  return processes.size() == 1 && processes[0].cases.size() == 1 &&
         replace_all(argument, "\\", "") == replace_all(processes[0].cases[0].name, "\\", "");
}

}  // namespace

Fingerprints::Fingerprints(const Settings& settings, const std::string& build_dir) : filter_(settings.test_args) {
  for (const auto& [folder, stand_in] : {std::pair<fs::path, std::string>{settings.root, "<root>"},
                                         {settings.build_dir, "<flakecov>"},
                                         {build_dir, "<build>"}}) {
    if (folder.empty()) continue;
    folders_.emplace_back(folder.string(), stand_in);
    folders_.emplace_back(real_path(folder).string(), stand_in);
  }
  // Where our folder is the build system's too, the latter name sorts first.
  std::ranges::sort(folders_, [](const auto& a, const auto& b) {
    return a.first.size() != b.first.size() ? a.first.size() > b.first.size() : a.second < b.second;
  });

  for (const std::string& word : settings.test_command) filter_.push_back(portable(word));
  for (const char* name : {"GTEST_FILTER", "GTEST_SHARD_INDEX", "TESTBRIDGE_TEST_ONLY", "BOOST_TEST_RUN_FILTERS"}) {
    if (const std::string value = environment_value(name); !value.empty()) filter_.push_back(name + ("=" + value));
  }
}

std::string Fingerprints::portable(std::string text) const {
  for (const auto& [folder, stand_in] : folders_) text = replace_all(std::move(text), folder, stand_in);
  return text;
}

Definition Fingerprints::of(const Execution& execution, const std::string& salt) const {
  const SuiteTest& test = execution.test;
  Words exact;
  Words for_cases;
  const auto add = [&](const std::string& part, bool matters_to_cases) {
    exact.push_back(portable(part));
    if (matters_to_cases) for_cases.push_back(exact.back());
  };
  // A script may do anything with its arguments.
  const bool is_framework = std::ranges::any_of(execution.trace.processes, &FrameworkProcess::is_root);
  for (const std::string& word : test.command) add("word " + word, !is_framework || !is_case_selector(word, execution));
  add("folder " + test.directory.string(), true);
  for (const auto& [name, value] : test.environment) add("variable " + name + "=" + value, true);
  for (const auto& [name, value] : test.properties) add("property " + name + "=" + value, !name.starts_with("SKIP_"));
  for (const std::string& name : test.prerequisites) add("after " + name, true);
  return {salted_hash(salt, exact), salted_hash(salt, for_cases)};
}

std::string Fingerprints::of_filter(const std::string& salt) const {
  return filter_.empty() ? "" : salted_hash(salt, filter_);
}

std::string Fingerprints::of_file(const std::string& path) const { return hash_text(portable(path)); }

bool is_discovered_case(const SuiteTest& test) {
  const auto names_one_case = [](const std::string& word) {
    return word.starts_with(gtest_filter_option) && word.find_first_of("*?:-", 2) == std::string::npos;
  };
  return std::ranges::any_of(test.command, names_one_case);
}

bool picks_cases(const Execution& execution) {
  return std::ranges::any_of(execution.test.command,
                             [&](const std::string& argument) { return is_case_selector(argument, execution); });
}

}  // namespace flakecov
