#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/store/run_format.h"
#include "analyzer/store/varint.h"

namespace flakecov {
namespace {

// The low three bits hold the outcome, and the next three the verdict plus one.
enum StateFlag : uint64_t {
  lone_pass_flag = 1 << 6,
  blocking_flag = 1 << 7,
  cases_flag = 1 << 8,
  change_flag = 1 << 9,
  near_flag = 1 << 10,
};

uint64_t microseconds(double seconds) { return seconds > 0 ? std::llround(std::min(seconds, 1e9) * 1e6) : 0; }

uint64_t pack_state(const ResultSummary& result) {
  uint64_t state = static_cast<uint64_t>(result.outcome);
  if (result.verdict) state |= (static_cast<uint64_t>(*result.verdict) + 1) << 3;
  if (result.passes == 1 && result.failures == 0 && result.retry_seconds == 0) state |= lone_pass_flag;
  if (result.blocking) state |= blocking_flag;
  if (result.holds_cases) state |= cases_flag;
  if (result.ran_change) state |= change_flag;
  if (result.near_change) state |= near_flag;
  return state;
}

bool unpack_state(uint64_t state, ResultSummary& result) {
  if ((state & 7) > static_cast<uint64_t>(Outcome::not_run)) return false;
  result.outcome = static_cast<Outcome>(state & 7);
  if (const uint64_t verdict = state >> 3 & 7; verdict != 0) result.verdict = static_cast<Verdict>(verdict - 1);
  result.blocking = (state & blocking_flag) != 0;
  result.holds_cases = (state & cases_flag) != 0;
  result.ran_change = (state & change_flag) != 0;
  result.near_change = (state & near_flag) != 0;
  return true;
}

}  // namespace

std::string encode_results(const Run& run, const std::vector<uint32_t>& numbers) {
  std::map<std::string_view, uint32_t> message_numbers;
  std::string messages, tests, states, times, attempts;
  int64_t previous = 0;
  for (size_t index = 0; index < run.tests.size(); ++index) {
    const ResultSummary result = summarize(run.tests[index]);
    const uint64_t state = pack_state(result);
    put_step(tests, numbers[index] - previous);
    previous = numbers[index];
    put_number(states, state);
    put_number(times, microseconds(result.seconds));
    if ((state & lone_pass_flag) != 0) continue;

    uint32_t message_number = 0;
    if (result.failures > 0) {
      const auto message =
          std::string_view(own_failures(run.tests[index])[0]->message).substr(0, summary_message_limit);
      const auto [entry, is_new] = message_numbers.try_emplace(message, message_numbers.size() + 1);
      if (is_new) put_text(messages, message);
      message_number = entry->second;
    }
    for (const uint32_t number : {result.passes, result.failures, message_number}) put_number(attempts, number);
    put_number(attempts, microseconds(result.retry_seconds));
  }
  std::string bytes;
  put_number(bytes, message_numbers.size());
  bytes += messages;
  put_number(bytes, run.tests.size());
  for (const std::string* column : {&tests, &states, &times, &attempts}) put_text(bytes, *column);
  return bytes;
}

std::optional<RunSummary> decode_results(std::string_view bytes) {
  NumberReader reader(bytes);
  RunSummary summary;
  for (size_t count = reader.count(); count > 0; --count) summary.messages.emplace_back(reader.text());
  summary.results.resize(reader.count());
  NumberReader tests(reader.text()), states(reader.text()), times(reader.text()), attempts(reader.text());
  uint32_t test = 0;
  for (ResultSummary& result : summary.results) {
    result.test = test += tests.step();
    const uint64_t state = states.number();
    if (!unpack_state(state, result)) return std::nullopt;
    result.seconds = static_cast<double>(times.number()) / 1e6;
    result.passes = 1;
    if ((state & lone_pass_flag) != 0) continue;
    result.passes = attempts.number();
    result.failures = attempts.number();
    result.message = attempts.number();
    result.retry_seconds = static_cast<double>(attempts.number()) / 1e6;
    if (result.message >= summary.messages.size()) return std::nullopt;
  }
  if (reader.failed() || tests.failed() || states.failed() || times.failed() || attempts.failed()) return std::nullopt;
  return summary;
}

}  // namespace flakecov
