#pragma once

#include "analyzer/history/policy.h"
#include "analyzer/store.h"

namespace flakecov {

// The policy with the entries of the repository's quarantine file. Refuses rates that Wald's test cannot use.
GatePolicy complete_gate_policy(GatePolicy policy, const fs::path& root);

// Stops quarantined tests and those on probation from blocking, and says so in their notes. Call it before the run is
// recorded. It reads the history only if such a test may have failed.
void apply_gate(Run& run, const Store& store, const GatePolicy& policy);

// Stores each change of state with its reason. Call it after runs were recorded.
void record_gate_changes(Store& store, const GatePolicy& policy, int64_t now);

}  // namespace flakecov
