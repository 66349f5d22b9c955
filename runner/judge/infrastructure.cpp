#include "runner/judge/infrastructure.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "runner/judge/user_command.h"
#include "support/error.h"

namespace flakecov {
namespace {

struct InfrastructureSignature {
  std::string_view text;
  std::string_view cause;
};

// As the C library, curl and the Java and Python run times word them.
constexpr auto infrastructure_signatures = std::to_array<InfrastructureSignature>({
    {"Temporary failure in name resolution", "a name lookup failed"},
    {"Name or service not known", "a name lookup failed"},
    {"Could not resolve host", "a name lookup failed"},
    {"Network is unreachable", "the network is unreachable"},
    {"No route to host", "the network is unreachable"},
    {"Stale file handle", "a network file system failed"},
    {"No space left on device", "the disk is full"},
    {"Disk quota exceeded", "the disk is full"},
    {"Too many open files", "file descriptors ran out"},
    {"Cannot allocate memory", "memory ran out"},
});

}  // namespace

InfrastructureSigns::Pattern::Pattern(const std::string& source) : text(source) {
  const std::string posix = replace_all(source, "\\d", "[0-9]");
  if (const int failure = regcomp(&compiled, posix.c_str(), REG_EXTENDED | REG_NOSUB | REG_NEWLINE); failure != 0) {
    std::array<char, 200> why{};
    regerror(failure, &compiled, why.data(), why.size());
    throw Error(
        fmt::format("the infrastructure pattern '{}' is no extended regular expression: {}", source, why.data()));
  }
}

InfrastructureSigns::InfrastructureSigns(const Settings& settings) : settings_(settings) {
  for (const std::string& source : settings.infrastructure_patterns) patterns_.emplace_back(source);
}

std::string InfrastructureSigns::find(const std::string& text, const Execution& execution, Outcome outcome) const {
  // A case that failed by itself, before its process ended, has no part in how it ended.
  const bool shares_the_end = outcome == execution.outcome || outcome == Outcome::crashed;
  if (shares_the_end && execution.signal == 0 && settings_.infrastructure_exit_codes.contains(execution.exit_code)) {
    return fmt::format("exit status {} is listed as the environment's", execution.exit_code);
  }
  if (outcome == Outcome::crashed && (execution.signal == SIGKILL || execution.signal == SIGTERM)) {
    return fmt::format("it was killed by {}", execution.signal == SIGKILL ? "SIGKILL" : "SIGTERM");
  }
  if (shares_the_end && execution.exit_code == 128 + SIGKILL && outcome != Outcome::timed_out) {
    return "its shell reports a program killed by SIGKILL";
  }
  std::string lines = text;
  std::ranges::replace(lines, '\0', '\n');
  for (const Pattern& pattern : patterns_) {
    if (regexec(&pattern.compiled, lines.c_str(), 0, nullptr, 0) == 0) {
      return fmt::format("its output matches '{}'", pattern.text);
    }
  }
  for (const InfrastructureSignature& signature : infrastructure_signatures) {
    if (contains(text, signature.text)) {
      return fmt::format("{} (\"{}\")", signature.cause, signature.text);
    }
  }
  return {};
}

std::string InfrastructureSigns::check_health() const {
  if (settings_.health_command.empty()) return {};
  const std::string failure =
      run_user_command(settings_.health_command, settings_.root, settings_.health_timeout_seconds);
  return failure.empty() ? "" : "the health command " + failure;
}

bool InfrastructureSigns::is_mass_failure(size_t failed, size_t unreached_tests) const {
  return settings_.mass_failure_count > 0 && failed >= static_cast<size_t>(settings_.mass_failure_count) &&
         static_cast<double>(failed) >= settings_.mass_failure_share * static_cast<double>(unreached_tests);
}

}  // namespace flakecov
