#pragma once

#include "analyzer/reports/stress_report.h"

namespace flakecov {

// How many runs show a failure of this rate at least once, with the given confidence.
int runs_to_detect(double rate, double confidence = 0.95);

// The chance that `one` holds so many of the failures, or more, if both have one rate (Fisher's exact test).
double chance_of_excess(RunTally one, RunTally other);

// Whether chance is a poor explanation. A test that is known to fail by itself needs stronger evidence.
bool fails_more(RunTally one, RunTally other);

// 0 for no values.
double median_of(std::vector<double> values);

}  // namespace flakecov
