#pragma once

#include "analyzer/model.h"

namespace flakecov {

// What metrics need of one result. It is small and flat, since they read millions.
struct ResultSummary {
  uint32_t test = 0;  // an index into Store::tests()
  Outcome outcome = Outcome::not_run;
  std::optional<Verdict> verdict;
  bool blocking = false;
  bool holds_cases = false;
  bool ran_change = false;
  bool near_change = false;  // one could have reached it indirectly
  uint32_t passes = 0;       // attempts; one that the infrastructure failed counts as neither
  uint32_t failures = 0;
  uint32_t message = 0;  // an index into RunSummary::messages, for the first failure
  double seconds = 0;    // of the first attempt
  double retry_seconds = 0;
};

struct RunSummary {
  std::vector<ResultSummary> results;
  std::vector<std::string> messages = {""};  // cut short
};

// `test` and `message` are left for the caller to fill in.
ResultSummary summarize(const TestResult& result);

// The attempts that failed through the test's own fault, as far as is known.
std::vector<const Attempt*> own_failures(const TestResult& result);

// The start of the message with numbers and addresses blanked, but for an exit status or a signal: equal for two
// occurrences of one failure.
std::string failure_signature(std::string_view message);

inline constexpr size_t summary_message_limit = 400;

}  // namespace flakecov
