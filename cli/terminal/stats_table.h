#pragma once

#include "analyzer/history/metrics.h"
#include "cli/terminal/terminal.h"

namespace flakecov {

// The suite's figures, the first `rows` tests, why the worst of them fail, and the alerts.
void show_stats(const Stats& stats, size_t rows, Terminal& terminal);

}  // namespace flakecov
