#pragma once

#include "analyzer/history/metrics.h"

namespace flakecov {

Json stats_json(const Stats& stats);
// Its parts: all but the tests, one test, and the alerts.
Json suite_json(const Stats& stats);
Json metrics_json(const TestMetrics& test);
Json alerts_json(const std::vector<Alert>& alerts);

std::string stats_csv(const Stats& stats);

}  // namespace flakecov
