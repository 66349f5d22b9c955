// The user's own test command is one test. The Automake tests that it turns out to run are further ones.
#include <algorithm>
#include <chrono>
#include <set>

#include "runner/suite/automake.h"
#include "support/error.h"
#include "support/secrets.h"

namespace flakecov {
namespace {

class CommandDriver final : public Driver {
 public:
  explicit CommandDriver(const DriverContext& context) : context_(context) {}

  std::vector<SuiteTest> find_tests() override {
    const Words& words = context_.settings.test_command;
    if (words.empty()) {
      throw Error("no tests found: give the test command after --, as in `flakecov run --build make -- make check`");
    }
    command_ = {.name = mask_secrets(shell_join(words)), .command = words, .directory = context_.settings.source_dir};
    return {command_};
  }

  std::vector<Execution> run(const std::vector<Job>& jobs, const Conditions& conditions) override {
    Environment environment = conditions.environment;
    environment.insert(context_.project.test_environment.begin(), context_.project.test_environment.end());
    std::vector<Execution> executions;
    std::vector<Execution> added;
    executions.reserve(jobs.size());
    for (const Job& job : jobs) {
      executions.push_back(job.test == 0 ? run_command(job, environment, added) : run_automake_test(job, environment));
    }
    std::ranges::move(added, std::back_inserter(executions));
    return executions;
  }

  std::string rerun_command(size_t test) override {
    if (test == 0) return "(cd " + shell_join({command_.directory}) + " && " + shell_join(command_.command) + ")";
    const AutomakeTest& found = automake_tests_.at(test - 1);
    return shell_join(
        {"make", "-C", found.test.directory, "check", "SUBDIRS=", "VERBOSE=1", "TESTS=" + found.own_name});
  }

 private:
  Execution run_command(const Job& job, Environment environment, std::vector<Execution>& added) {
    const AutomakeHarness harness(context_);
    environment["TESTS_ENVIRONMENT"] = harness.tests_environment();
    const fs::path files = context_.launches.fresh_path();
    // A whole suite and its build tools may share this trace, so it is a large one.
    const Words words = context_.launches.launch_words(files, job.invocation, {"-m", "256", "-a"});
    const auto show = [&](std::string_view line) { show_now_and_then(line); };
    if (pending_interrupt() == 0) {
      LaunchFolder::run_guarded({words, command_.directory, environment}, {.on_line = show, .output_limit = 0});
    }
    Execution execution = LaunchFolder::collect(files);
    execution.test = command_;
    if (could_not_start(execution)) throw Error(execution.detail + "; check the test command");
    for (auto& [found, ran] : harness.collect(environment)) {
      if (automake_names_.insert(found.test.name).second) automake_tests_.push_back(std::move(found));
      added.push_back(std::move(ran));
    }
    return execution;
  }

  Execution run_automake_test(const Job& job, const Environment& environment) const {
    const AutomakeHarness harness(context_);
    const AutomakeTest& test = automake_tests_.at(job.test - 1);
    if (pending_interrupt() == 0) harness.run_again(test, job.invocation, environment);
    auto ran = harness.collect(environment);
    Execution execution =
        ran.empty() ? LaunchFolder::collect(context_.launches.fresh_path()) : std::move(ran.front().second);
    execution.test = test.test;
    return execution;
  }

  // The command may print millions of lines.
  void show_now_and_then(std::string_view line) {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_status_) return;
    next_status_ = now + std::chrono::milliseconds(50);
    context_.progress.status(line);
  }

  DriverContext context_;
  std::chrono::steady_clock::time_point next_status_;
  SuiteTest command_;
  std::vector<AutomakeTest> automake_tests_;
  std::set<std::string> automake_names_;
};

}  // namespace

std::unique_ptr<Driver> make_command_driver(const DriverContext& context) {
  return std::make_unique<CommandDriver>(context);
}

}  // namespace flakecov
