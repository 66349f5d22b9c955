#pragma once

#include "analyzer/reports/stress_report.h"
#include "analyzer/store.h"
#include "runner/stress/options.h"

namespace flakecov {

struct RecordedStress {
  RunTally tally;
  Recipe recipe;
};

// Each test's latest stress result that had a failure. With `only_unsettled`, a later clean one takes a test off the
// list. The runs of --verify count as neither, so it can be repeated.
std::map<TestId, RecordedStress> recorded_failures(const Store& store, bool only_unsettled);

}  // namespace flakecov
