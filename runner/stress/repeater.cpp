#include "runner/stress/repeater.h"

#include <algorithm>
#include <future>
#include <mutex>
#include <thread>

#include "runner/stress/starter.h"
#include "support/installation.h"

namespace flakecov {

Repeater::Repeater(Settings settings, const StressOptions& options, const BuiltProject& project, Progress& progress)
    : settings_(std::move(settings)) {
  if (options.timeout_seconds > 0 && project.system == "cmake" && settings_.test_command.empty()) {
    append(settings_.test_args, {"--timeout", std::to_string(options.timeout_seconds)});
  }
  suite_ = open_suite(settings_, project, progress);
  if (!options.fork) return;
  // The name satisfies AddressSanitizer, as the watcher's does.
  fork_server_ = folder_.fresh_path() += "-before-libasan.so";
  fs::create_symlink(installed_helper("flakecov-fork-server.so"), fork_server_);
}

void Repeater::repeat(const Subject& subject, const Condition& condition, const Repetition& repetition) {
  std::vector<std::jthread> spinners(condition.spinners);
  for (std::jthread& spinner : spinners) {
    spinner = std::jthread([](const std::stop_token& token) {
      while (!token.stop_requested()) continue;
    });
  }
  if (subject.is_direct) return repeat_directly(subject, condition, repetition);
  repeat_by_runner(subject, condition, repetition);
}

void Repeater::repeat_directly(const Subject& subject, const Condition& condition, const Repetition& repetition) {
  std::mutex mutex;
  int left = repetition.count;
  const auto work = [&](const fs::path& list_file) {
    Starter starter(subject, condition, subject.is_forkable ? fork_server_ : fs::path());
    std::unique_lock lock(mutex);
    while (left > 0 && !must_stop() && (left == repetition.count || StressClock::now() < repetition.last_start)) {
      --left;
      const Launch launch = repetition.choose();
      lock.unlock();
      const Execution execution = starter.run(select_cases(subject.test, launch.selection(subject), list_file), end_);
      lock.lock();
      // The signal that stops us also reaches the test, and says nothing about it.
      if (pending_interrupt() != 0 || !repetition.take(launch, execution)) left = 0;
    }
    if (starter.saw_threads()) repetition.on_threads();
  };
  std::vector<std::future<void>> workers(std::clamp(repetition.count, 0, condition.workers));
  for (auto& worker : workers) worker = std::async(std::launch::async, work, folder_.fresh_path());
  for (auto& worker : workers) worker.get();
}

// Batches grow while they are quick, so that the runner starts seldom and a time limit is still kept.
void Repeater::repeat_by_runner(const Subject& subject, const Condition& condition, const Repetition& repetition) {
  constexpr int largest_batch = 256;
  constexpr double quick_seconds = 0.5;
  settings_.jobs = condition.workers;
  int batch = condition.workers;
  for (int left = repetition.count; left > 0 && !must_stop();) {
    std::vector<Launch> launches;
    std::vector<Selection> selections;
    for (; left > 0 && std::ssize(launches) < batch; --left) {
      selections.push_back(launches.emplace_back(repetition.choose()).selection(subject));
      selections.back().wrapper = condition.wrapper;
    }
    const Moment start = StressClock::now();
    const std::vector<Execution> executions = suite_->run(selections, {.environment = condition.environment});
    for (size_t at = 0; at < launches.size(); ++at) {
      if (pending_interrupt() != 0 && executions[at].outcome != Outcome::passed && executions[at].exit_code > 127)
        continue;
      if (!repetition.take(launches[at], executions[at])) left = 0;
    }
    if (StressClock::now() >= repetition.last_start) return;
    if (seconds_since(start) < quick_seconds) batch = std::max(batch, std::min(2 * batch, largest_batch));
  }
}

}  // namespace flakecov
