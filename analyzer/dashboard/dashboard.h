#pragma once

#include "analyzer/history/policy.h"
#include "analyzer/store.h"

namespace flakecov {

struct DashboardSettings {
  std::string project;
  GatePolicy gate;
  AlertPolicy alerts;
  int window_days = 7;  // the one shown first
  int64_t now = 0;
};

// Copies the page from site/, and writes the history beside it. Refuses to replace another site's index.html.
void write_dashboard(const Store& store, const DashboardSettings& settings, const fs::path& folder);

}  // namespace flakecov
