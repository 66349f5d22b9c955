#include "runner/suite/automake.h"

#include <algorithm>
#include <set>

#include "runtime/trace_format.h"
#include "support/hash.h"
#include "support/installation.h"

namespace flakecov {
namespace {

Words zero_terminated_words(const fs::path& path) {
  const std::string bytes = try_read_file(path).value_or("");
  Words words;
  for (size_t start = 0, end = 0; (end = bytes.find('\0', start)) != std::string::npos; start = end + 1) {
    words.push_back(bytes.substr(start, end - start));
  }
  return words;
}

std::string option_of(const Words& driver, std::string_view name) {
  const auto found = std::ranges::find(driver, name);
  return driver.end() - found > 1 ? found[1] : "";
}

// What the Makefile set: the rest comes from the caller, make, the shell or us.
std::map<std::string, std::string> own_variables(const Words& assignments, const Environment& given) {
  static const std::set<std::string> incidental{
      "_", "PWD", "OLDPWD", "SHLVL", "MFLAGS", "DUALCASE", "TESTS", "TEST_LOGS", "LD_PRELOAD", FLAKECOV_TRACE_VARIABLE};
  std::map<std::string, std::string> variables;
  for (const std::string& assignment : assignments) {
    const std::string name = assignment.substr(0, assignment.find('='));
    const std::string value = assignment.substr(std::min(name.size() + 1, assignment.size()));
    const auto changed = given.find(name);
    const std::string inherited =
        changed != given.end() ? changed->second.value_or("") : environment_value(name.c_str());
    if (value != inherited && !incidental.contains(name) && !name.starts_with("MAKE")) variables[name] = value;
  }
  return variables;
}

// autoreconf puts this machine's copy into the project.
bool is_automakes_own_driver(const fs::path& file) {
  if (file.filename() != "test-driver") return false;
  static const std::string installed = [] {
    const ProcessResult folder = run_process({{"automake", "--print-libdir"}}, {.capture = Capture::output});
    return folder.ok() ? hash_file(fs::path(trim(folder.output)) / "test-driver") : "";
  }();
  return hash_file(file) == installed;
}

// Which driver judges the test, and with what flags. Empty for Automake's own with none.
std::string describe_driver(const Words& driver, const fs::path& directory, const fs::path& source_dir) {
  static const std::set<std::string> harmless{"--test-name",   "--log-file",       "--trs-file",
                                              "--color-tests", "--expect-failure", "--collect-skipped-logs"};
  static const std::set<std::string> shells{"sh", "bash", "dash"};
  Words described;
  const auto flags = std::ranges::find(driver, "--test-name");
  for (auto word = driver.begin(); word != flags; ++word) {
    const fs::path file = (directory / *word).lexically_normal();
    if ((shells.contains(file.filename()) && !contains(*word, "=")) || is_automakes_own_driver(file)) continue;
    described.push_back(*word);
    // It runs outside the test's trace.
    if (is_within(file, source_dir) || is_within(file, directory)) described.push_back(hash_file(file));
  }
  for (auto word = flags; driver.end() - word > 1; ++word) {
    if (harmless.contains(*word) || (*word == "--enable-hard-errors" && word[1] == "yes")) {
      ++word;
    } else {
      described.push_back(*word);
    }
  }
  return join(described, "\n");
}

// A TAP test has many results.
void apply_driver_results(Execution& execution, const std::string& results) {
  std::set<std::string> seen;
  for (const std::string& line : split(results, '\n')) {
    const Words words = split(line, ' ');
    if (words.size() > 1 && words[0] == ":test-result:") seen.insert(words[1]);
  }
  if (seen.empty()) {
    apply_runner_outcome(execution, Outcome::not_run, "Automake's driver gave no result");
  } else if (seen.contains("XPASS")) {
    apply_runner_outcome(execution, Outcome::failed, "it passed, but is expected to fail");
  } else if (seen.contains("FAIL") || seen.contains("ERROR")) {
    apply_runner_outcome(execution, Outcome::failed,
                         is_failure(execution.outcome) ? "" : "its driver reports a failure");
  } else {
    apply_runner_outcome(execution, seen == std::set<std::string>{"SKIP"} ? Outcome::skipped : Outcome::passed, "");
  }
}

}  // namespace

AutomakeHarness::AutomakeHarness(const DriverContext& context)
    : source_dir_(real_path(context.settings.source_dir)), folder_(context.launches.fresh_path()) {
  Words launcher = context.launches.launch_words(folder_, {}, {"-a"});
  launcher.pop_back();
  write_file(folder_ / "test.sh", "folder=" + shell_join({folder_}) +
                                      "\nlauncher=" + shell_join({shell_join(launcher)}) + "\n" +
                                      read_file(installed_data("automake-test.sh")));
}

std::string AutomakeHarness::tests_environment() const {
  return environment_value("TESTS_ENVIRONMENT") + " /bin/sh " + shell_join({folder_ / "test.sh"});
}

void AutomakeHarness::run_again(const AutomakeTest& test, const Invocation& invocation, Environment environment) const {
  environment.insert(test.test.environment.begin(), test.test.environment.end());
  Words words{"env"};
  words.insert(words.end(), invocation.assignments.begin(), invocation.assignments.end());
  words.insert(words.end(), {"/bin/sh", folder_ / "test.sh"});
  words.insert(words.end(), test.driver.begin(), test.driver.end());
  words.insert(words.end(), invocation.words.begin(), invocation.words.end());
  LaunchFolder::run_guarded({words, test.test.directory, environment}, {.output_limit = 0});
}

std::vector<std::pair<AutomakeTest, Execution>> AutomakeHarness::collect(const Environment& environment) const {
  std::vector<std::pair<AutomakeTest, Execution>> ran;
  for (const std::string& files : split(try_read_file(folder_ / "order").value_or(""), '\n')) {
    const Words words = zero_terminated_words(files + ".words");
    const auto separator = std::ranges::find(words, "--");
    if (words.end() - separator < 2) continue;
    AutomakeTest found{.driver = {words.begin() + 1, separator + 1}};
    found.own_name = option_of(found.driver, "--test-name");
    const fs::path directory = words.front();
    found.test = {.name = (directory / found.own_name).lexically_normal().lexically_proximate(source_dir_),
                  .command = {separator + 1, words.end()},
                  .directory = directory,
                  .environment = own_variables(zero_terminated_words(files + ".environment"), environment)};
    if (option_of(found.driver, "--expect-failure") == "yes") found.test.properties["WILL_FAIL"] = "true";
    const std::string driver = describe_driver(found.driver, directory, source_dir_);
    if (!driver.empty()) found.test.properties["driver"] = driver;

    Execution execution = LaunchFolder::collect(files);
    execution.test = found.test;
    const auto results = try_read_file(files + ".trs");
    apply_driver_results(execution, results.value_or(""));
    const fs::path own_results = directory / option_of(found.driver, "--trs-file");
    if (results && fs::exists(own_results)) write_file(own_results, *results);
    ran.emplace_back(std::move(found), std::move(execution));
  }
  return ran;
}

}  // namespace flakecov
