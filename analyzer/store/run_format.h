// A run's results on disk: two records, each compressed by the store.
//
// "Results" is all that metrics read. It holds numbers as LEB128, and texts as a length and bytes:
//
//   the count of messages, then each message
//   the count of results
//   four columns, each a text of numbers (like values compress best side by side):
//     tests     each test's number less the one before, zigzag coded
//     states    outcome, verdict and flags, packed
//     times     the first attempt's microseconds
//     attempts  unless it made one attempt and passed: passes, failures, message, retries' microseconds
//
// "Details" is CBOR: the run's own lists, each distinct change once, each distinct set of changes once, and what is
// left of every result that says more than its summary. A plain pass thus takes about three bytes.
#pragma once

#include <functional>

#include "analyzer/store/result_summary.h"

namespace flakecov {

// `numbers` holds each test's number, in the order of run.tests.
std::string encode_results(const Run& run, const std::vector<uint32_t>& numbers);
std::string encode_details(const Run& run);

// Empty, or false, if the bytes are damaged.
std::optional<RunSummary> decode_results(std::string_view bytes);

// Fills in the run's lists. `identify` gives the id of a test by its number, or null to leave that test out.
bool decode_details(std::string_view bytes, const RunSummary& summary,
                    const std::function<const TestId*(const ResultSummary&)>& identify, Run& run);

}  // namespace flakecov
