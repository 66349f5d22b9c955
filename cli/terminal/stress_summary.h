#pragma once

#include "analyzer/reports/stress_report.h"
#include "cli/terminal/terminal.h"

namespace flakecov {

void print_stress(Terminal& terminal, const StressReport& report);

}  // namespace flakecov
