// Builders of results and runs, for the tests of the store and of what reads it.
#pragma once

#include <gmock/gmock.h>

#include "analyzer/store.h"
#include "support/error.h"

namespace flakecov::recorded {

inline constexpr int64_t day = 86400;
inline constexpr int64_t some_monday = 1704067200;  // 2024-01-01

// One letter an attempt: Passed, Failed, Skipped, or failed by the Infrastructure.
inline TestResult result(const std::string& name, std::string_view attempts, std::optional<Verdict> verdict = {},
                         const std::string& message = "boom") {
  TestResult made{.id = {"", name}, .verdict = verdict};
  for (const char letter : attempts) {
    made.outcome = letter == 'P' ? Outcome::passed : letter == 'S' ? Outcome::skipped : Outcome::failed;
    made.attempts.push_back({.outcome = made.outcome,
                             .seconds = 0.5,
                             .message = is_failure(made.outcome) ? message : "",
                             .infrastructure = letter == 'I'});
  }
  if (!verdict && attempts.size() > 1 && made.outcome == Outcome::passed) made.verdict = Verdict::flaky_on_retry;
  made.blocking = is_failure(made.outcome) && verdict != Verdict::flaky;
  return made;
}

inline Run run(const std::string& commit, std::vector<TestResult> tests, int64_t started = some_monday) {
  return {.started = started, .commit = commit, .configuration = "gcc", .tests = std::move(tests)};
}

template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), ExitStatus::usage);
    return error.what();
  }
  return "no error";
}

class WithStore : public testing::Test {
 protected:
  TemporaryFolder folder_;
  fs::path path_ = folder_.path() / "history.db";
  Store store_{path_};
};

}  // namespace flakecov::recorded
