// The user's own test command, as one test.
#include <chrono>

#include "runner/suite/driver.h"
#include "support/error.h"

namespace flakecov {
namespace {

class CommandDriver final : public Driver {
 public:
  explicit CommandDriver(const DriverContext& context) : context_(context) {}

  std::vector<SuiteTest> find_tests() override {
    const Settings& settings = context_.settings;
    if (settings.test_command.empty()) {
      throw Error("no tests found: give the test command after --, as in `flakecov run --build make -- make check`");
    }
    test_ = {
        .name = shell_join(settings.test_command), .command = settings.test_command, .directory = settings.source_dir};
    return {test_};
  }

  std::vector<Execution> run(const std::vector<Job>& jobs, const Conditions& conditions) override {
    Environment environment = conditions.environment;
    environment.insert(context_.project.test_environment.begin(), context_.project.test_environment.end());
    std::vector<Execution> executions;
    for (const Job& job : jobs) {
      const fs::path files = context_.launches.fresh_path();
      // A whole suite and its build tools share this trace, so it is a large one.
      const Words words = context_.launches.launch_words(files, job.invocation, {"-m", "256", "-a"});
      const auto show = [&](std::string_view line) { show_now_and_then(line); };
      if (pending_interrupt() == 0) {
        LaunchFolder::run_guarded({words, test_.directory, environment}, {.on_line = show, .output_limit = 0});
      }
      Execution& execution = executions.emplace_back(LaunchFolder::collect(files));
      execution.test = test_;
      if (could_not_start(execution)) throw Error(execution.detail + "; check the test command");
    }
    return executions;
  }

  std::string rerun_command(size_t) override {
    return "(cd " + shell_join({test_.directory}) + " && " + test_.name + ")";
  }

 private:
  // The command may print millions of lines.
  void show_now_and_then(std::string_view line) {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_status_) return;
    next_status_ = now + std::chrono::milliseconds(50);
    context_.progress.status(line);
  }

  DriverContext context_;
  std::chrono::steady_clock::time_point next_status_;
  SuiteTest test_;
};

}  // namespace

std::unique_ptr<Driver> make_command_driver(const DriverContext& context) {
  return std::make_unique<CommandDriver>(context);
}

}  // namespace flakecov
