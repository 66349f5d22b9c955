#include "runner/stress/reproduce.h"

#include <fmt/core.h>

#include <algorithm>

#include "runner/stress/statistics.h"
#include "support/secrets.h"

namespace flakecov {
namespace {

Words setting_words(const Environment& environment, const Words& assignments) {
  Words words;
  for (const auto& [name, value] : environment) {
    if (value) {
      words.push_back(name + "=" + *value);
    } else {
      words.insert(words.begin(), {"-u", name});
    }
  }
  append(words, assignments);
  if (!words.empty()) words.insert(words.begin(), "env");
  return words;
}

std::string direct_command(const Subject& subject, const Trigger& trigger, bool timed_out) {
  Environment environment = subject.environment;
  environment.insert(trigger.condition.environment.begin(), trigger.condition.environment.end());
  const Invocation invocation = select_cases(subject.test, trigger.launch.selection(subject));
  // Those assignments only undo a sharding that the environment asks for.
  Words words =
      setting_words(environment, environment.contains("GTEST_TOTAL_SHARDS") ? invocation.assignments : Words{});
  append(words, trigger.condition.wrapper);
  if (timed_out) append(words, {"timeout", fmt::format("{:g}", subject.test.timeout_seconds)});
  append(words, invocation.words);
  return "cd " + shell_join({subject.test.directory}) + " && " + shell_join(words);
}

// Only GoogleTest can be told its cases and their order past a runner.
std::string runner_command(Suite& suite, const Subject& subject, const Trigger& trigger) {
  Words assignments;
  if (subject.framework == "googletest") {
    const Launch& launch = trigger.launch;
    if (!launch.cases.empty()) assignments.push_back("GTEST_FILTER=" + join(launch.cases, ":"));
    if (launch.seed != 0) append(assignments, {"GTEST_SHUFFLE=1", fmt::format("GTEST_RANDOM_SEED={}", launch.seed)});
  }
  Words words = setting_words(trigger.condition.environment, assignments);
  append(words, trigger.condition.wrapper);
  std::string command = suite.rerun_command({.test = subject.test.name});
  if (words.empty()) return command;
  return shell_join(words) + " " + (command.starts_with('(') ? shell_join({"sh", "-c", command}) : command);
}

}  // namespace

std::string reproducing_command(Suite& suite, const Subject& subject, const Trigger& trigger, bool timed_out,
                                bool may_hold_values) {
  const bool has_secret =
      std::ranges::any_of(subject.environment, [](const auto& it) { return looks_secret(it.first); });
  const bool is_direct = subject.is_direct && !has_secret && (may_hold_values || subject.environment.empty());
  std::string command =
      is_direct ? direct_command(subject, trigger, timed_out) : runner_command(suite, subject, trigger);
  const Condition& condition = trigger.condition;
  const bool is_certain = (trigger.rate == 0 || trigger.rate == 1) && condition.workers == 1 && condition.spinners == 0;
  if (is_certain) return "(" + command + ")";

  // The measured rate may be well above the true one.
  const int runs = std::max(100, runs_to_detect(trigger.rate / 3, 0.999));
  if (condition.workers > 1) {
    return fmt::format("seq {} | xargs -n 1 -P {} {}", runs, condition.workers,
                       shell_join({"sh", "-c", command + " || exit 255"}));
  }
  command = fmt::format("for run in $(seq {}); do ({}) || exit; done", runs, command);
  if (condition.spinners == 0) return "(" + command + ")";
  // The busy loops end with their shell.
  return shell_join({"sh", "-c",
                     fmt::format("for n in $(seq {}); do while kill -0 $$; do :; done >/dev/null 2>&1 & done; {}",
                                 condition.spinners, command)});
}

}  // namespace flakecov
