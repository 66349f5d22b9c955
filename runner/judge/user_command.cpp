#include "runner/judge/user_command.h"

#include <fmt/core.h>

#include <chrono>

#include "runner/judge/test_output.h"
#include "support/installation.h"
#include "support/process.h"
#include "support/secrets.h"

namespace flakecov {

std::string run_user_command(const std::string& command, const fs::path& folder, int timeout_seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(timeout_seconds);
  const Words words{
      installed_helper("flakecov-launch"), "-t", std::to_string(timeout_seconds), "--", "sh", "-c", command};
  const ProcessResult result = run_process({words, folder}, {.output_limit = 4096});
  if (std::chrono::steady_clock::now() >= deadline) return fmt::format("was stopped after {} s", timeout_seconds);
  if (result.ok() || pending_interrupt() != 0) return {};
  const std::string_view last = last_line(result.output);
  return mask_secrets(fmt::format("exited with {}{}{}", result.exit_code, last.empty() ? "" : ": ", last));
}

}  // namespace flakecov
