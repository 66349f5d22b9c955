// What the listeners for Catch2 2 and 3 share.
#pragma once

#include "listener.h"

namespace {

class CatchCase {
 public:
  void start(const Catch::TestCaseInfo& test) {
    crashed_ = false;
    mark(FLAKECOV_CASE_STARTED, test.name.c_str(), test.lineInfo.file, static_cast<int>(test.lineInfo.line));
  }

  void note(const Catch::AssertionResult& result) {
    if (result.isOk()) return;
    crashed_ = crashed_ || result.getResultType() == Catch::ResultWas::FatalErrorCondition;
    // Expanding the expression would call the user's printers once more than a plain run does.
    std::string message = crashed_ || !result.hasExpression() ? "" : result.getExpressionInMacro();
    if (result.hasMessage()) message += (message.empty() ? "" : ": ") + std::string(result.getMessage());
    mark_failure(message.c_str(), result.getSourceInfo().file, static_cast<int>(result.getSourceInfo().line));
  }

  void finish(const Catch::Totals& totals, bool skipped) const {
    const bool failed = totals.testCases.failed > 0 || totals.assertions.failed > 0;
    const flakecov_outcome unless_failed = skipped ? FLAKECOV_SKIPPED : FLAKECOV_PASSED;
    mark_outcome(FLAKECOV_CASE_FINISHED, crashed_ ? FLAKECOV_CRASHED : failed ? FLAKECOV_FAILED : unless_failed);
  }

  // On a fatal signal Catch2 reports the end of the run too, though it never got there.
  void finish_run() const {
    if (!crashed_) mark_outcome(FLAKECOV_RUN_FINISHED, FLAKECOV_PASSED);
  }

 private:
  bool crashed_ = false;
};

}  // namespace
