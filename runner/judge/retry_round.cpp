#include "runner/judge/retry_round.h"

#include <chrono>
#include <thread>

#include "runner/judge/rounds.h"
#include "runner/judge/user_command.h"

namespace flakecov {
namespace {

void wait_before_retry(double seconds) {
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  while (Clock::now() < end && pending_interrupt() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

bool reset_environment(const Settings& settings, Words& notes) {
  if (settings.reset_command.empty()) return false;
  const std::string failure = run_user_command(settings.reset_command, settings.root, settings.reset_timeout_seconds);
  if (!failure.empty()) notes.push_back("Before a clean retry, the reset command " + failure + ".");
  return failure.empty();
}

}  // namespace

std::vector<Trial> run_retries(const Settings& settings, const BuiltProject& project, const BaseView& base,
                               Suite& suite, const RetryPlan& plan, Words& notes) {
  wait_before_retry(settings.retry_delay_seconds);
  if (plan.strategy != RetryStrategy::clean)
    return run_round(suite, project, base, plan.selections, {.serial = plan.needs_order});
  const bool is_reset = reset_environment(settings, notes);
  const TemporaryFolder folder;
  Conditions conditions{.serial = true};
  for (const char* name : {"TMPDIR", "TMP", "TEMP"}) conditions.environment[name] = folder.path().string();
  conditions.environment["TEST_TMPDIR"] = folder.path().string() + "/";  // older GoogleTest adds no slash
  std::vector<Trial> trials = run_round(suite, project, base, plan.selections, conditions);
  for (Trial& trial : trials) trial.follows_reset = is_reset;
  return trials;
}

}  // namespace flakecov
