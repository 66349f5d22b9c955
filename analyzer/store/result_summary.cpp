#include "analyzer/store/result_summary.h"

#include <algorithm>
#include <cctype>

#include "analyzer/verdict.h"
#include "support/text.h"

namespace flakecov {

std::vector<const Attempt*> own_failures(const TestResult& result) {
  if (result.verdict == Verdict::infrastructure) return {};
  std::vector<const Attempt*> failures;
  for (const Attempt& attempt : result.attempts) {
    if (is_failure(attempt.outcome) && (overrules_symptoms(result.verdict) || !attempt.infrastructure))
      failures.push_back(&attempt);
  }
  return failures;
}

ResultSummary summarize(const TestResult& result) {
  ResultSummary summary{.outcome = result.outcome,
                        .verdict = result.verdict,
                        .blocking = result.blocking,
                        .holds_cases = result.holds_cases,
                        .ran_change = !result.changes.empty(),
                        .near_change = !result.indirect.empty(),
                        .passes = result.further_passes,
                        .failures = static_cast<uint32_t>(own_failures(result).size()) + result.further_failures};
  for (const Attempt& attempt : result.attempts) {
    summary.passes += attempt.outcome == Outcome::passed ? 1 : 0;
    (&attempt == &result.attempts.front() ? summary.seconds : summary.retry_seconds) += attempt.seconds;
  }
  return summary;
}

std::string failure_signature(std::string_view message) {
  message = trim(message.substr(0, summary_message_limit));
  std::string signature;
  for (size_t at = 0; at < message.size();) {
    if (!std::isdigit(static_cast<unsigned char>(message[at]))) {
      signature += message[at++];
      continue;
    }
    if (signature.ends_with("exit status ") || signature.ends_with("signal ")) {
      const size_t end = std::min(message.find_first_not_of("0123456789", at), message.size());
      signature += message.substr(at, end - at);
      at = end;
      continue;
    }
    const bool address = message.substr(at).starts_with("0x");
    at = std::min(message.find_first_not_of(address ? "0123456789abcdefABCDEFx" : "0123456789.", at), message.size());
    if (signature.ends_with('-')) signature.pop_back();
    signature += '#';
  }
  // Shorter than the message's limit, so that the length of its numbers does not decide where it ends.
  return signature.substr(0, summary_message_limit * 3 / 4);
}

}  // namespace flakecov
