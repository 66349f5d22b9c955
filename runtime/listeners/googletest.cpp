// GoogleTest 1.7 and later. It sends no events while it lists tests, nor in the child of a death test.
#include FLAKECOV_FRAMEWORK_HEADER
#include "listener.h"

namespace {

FLAKECOV_FRAMEWORK("googletest");

// Suites were called test cases before 1.10.
#ifdef TYPED_TEST_SUITE
using Suite = testing::TestSuite;
#define FLAKECOV_SUITE_NAMED(before, after) before##Suite##after
#define FLAKECOV_SUITE_COUNT total_test_suite_count
#else
using Suite = testing::TestCase;
#define FLAKECOV_SUITE_NAMED(before, after) before##Case##after
#define FLAKECOV_SUITE_COUNT total_test_case_count
#endif

// Older versions lack these members; `int` makes the first of each pair the better match.
template <class Test>
auto mark_start(const Test& test, const char* suite, int) -> decltype(void(test.line())) {
  mark(FLAKECOV_CASE_STARTED, test.name(), test.file(), test.line(), suite);
}
template <class Test>
void mark_start(const Test& test, const char* suite, long) {
  mark(FLAKECOV_CASE_STARTED, test.name(), "", 0, suite);
}

template <class Result>
auto was_skipped(const Result& result, int) -> decltype(result.Skipped()) {
  return result.Skipped();
}
template <class Result>
bool was_skipped(const Result&, long) {
  return false;
}

class Listener : public testing::EmptyTestEventListener {
  void OnTestProgramStart(const testing::UnitTest&) override { mark(FLAKECOV_RUN_STARTED, framework_name); }

  void OnTestIterationStart(const testing::UnitTest& tests, int iteration) override {
    for (int index = 0, count = tests.FLAKECOV_SUITE_COUNT(); index < count; ++index) {
      name_cases(*tests.FLAKECOV_SUITE_NAMED(GetTest, )(index), iteration);
    }
    mark(FLAKECOV_SELECTION_FINISHED);
  }

  static void name_cases(const Suite& suite, int iteration) {
    if (suite.reportable_test_count() == 0) return;
    const char* group = suite.name();
    for (int index = 0, count = suite.total_test_count(); index < count; ++index) {
      const testing::TestInfo& test = *suite.GetTestInfo(index);
      if (test.should_run()) {
        mark(FLAKECOV_CASE_SELECTED, test.name(), "", 0, group);
      } else if (iteration == 0 && test.is_reportable()) {
        mark(FLAKECOV_CASE_DISABLED, test.name(), "", 0, group);
      }
    }
  }

  void FLAKECOV_SUITE_NAMED(OnTest, Start)(const Suite& suite) override {
    suite_name_ = suite.name();
    mark(FLAKECOV_SUITE_STARTED);
  }

  void OnTestStart(const testing::TestInfo& test) override { mark_start(test, suite_name_, 0); }

  void OnTestPartResult(const testing::TestPartResult& part) override {
    if (part.failed()) mark_failure(part.summary(), part.file_name(), part.line_number());
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    flakecov_outcome outcome = FLAKECOV_PASSED;
    if (result.total_part_count() > 0) {
      outcome = result.Failed() ? FLAKECOV_FAILED : was_skipped(result, 0) ? FLAKECOV_SKIPPED : FLAKECOV_PASSED;
    }
    mark_outcome(FLAKECOV_CASE_FINISHED, outcome);
  }

  void FLAKECOV_SUITE_NAMED(OnTest, End)(const Suite& suite) override {
    mark_outcome(FLAKECOV_SUITE_FINISHED, suite.ad_hoc_test_result().Failed() ? FLAKECOV_FAILED : FLAKECOV_PASSED);
  }

  void OnTestProgramEnd(const testing::UnitTest& tests) override {
    mark_outcome(FLAKECOV_RUN_FINISHED, tests.ad_hoc_test_result().Failed() ? FLAKECOV_FAILED : FLAKECOV_PASSED);
  }

  const char* suite_name_ = "";
};

// Being ahead of the listeners that main adds, this one starts a case before them and ends it after them.
const bool registered = is_traced() && (testing::UnitTest::GetInstance()->listeners().Append(new Listener), true);

}  // namespace
