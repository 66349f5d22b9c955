#pragma once

#include "analyzer/history/metrics.h"

namespace flakecov {

std::vector<Alert> find_alerts(const Stats& stats, const GatePolicy& gate, const AlertPolicy& policy);

}  // namespace flakecov
