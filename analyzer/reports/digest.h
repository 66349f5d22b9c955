// What the reports say of a run, whatever their format. The texts are not yet escaped.
#pragma once

#include "analyzer/reports/report.h"

namespace flakecov {

// The cases and plain tests, and after them each program that failed in a way that no case explains.
std::vector<const TestResult*> reported_tests(const Run& run);

// Tests that have one verdict for one cause: they ran the same changes, or have the same reason.
struct FailureGroup {
  std::vector<const TestResult*> tests;

  const TestResult& first() const { return *tests.front(); }
};

// Those that block come first.
std::vector<FailureGroup> failure_groups(const Run& run);

// The first attempt that failed, or an empty one.
const Attempt& first_failure(const TestResult& test);
// The start of its message, and the end of its output where the message does not tell enough.
std::string failure_excerpt(const Attempt& attempt, size_t most_lines);
// "failed, then passed (fresh-process)"
std::string attempts_phrase(const TestResult& test);
// The test's name, with its program if another test of the run has that name too.
std::string distinct_name(const Run& run, const TestResult& test);

// "src/cart.cpp:12"
std::string place_of(const Change& change);
// Strong changes first.
std::vector<Change> by_importance(std::vector<Change> changes);

// "12 tests: 10 passed, 1 suspect, 1 flaky"
std::string tally(const Run& run);
// "Compared with 1a2b3c4d5e, 2 commits back."
std::string base_sentence(const std::string& base, int distance);
// "2 tests block."
std::string conclusion(const Report& report);

std::string short_commit(const std::string& commit);
// At most so many lines, with a mark where the rest was.
std::string first_lines(std::string_view text, size_t count);

}  // namespace flakecov
