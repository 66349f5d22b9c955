// Turns the ledger into the lists of a Run.
#pragma once

#include "runner/judge/ledger.h"

namespace flakecov {

// Each with its verdict, and blocking as the verdict alone says.
std::vector<TestResult> results_of(const Ledger& ledger, const Observer& observer, Suite& suite,
                                   const std::set<TestId>& flakes_that_tested_nothing);

// Fills in `changes` and `untested_changes`.
void list_changes(const BuiltProject& project, const Ledger& ledger, Catalog& catalog, Run& run);

// Fills in `newly_skipped` and `vanished`.
void list_lost_tests(const Ledger& ledger, const Observer& observer, const std::vector<SuiteTest>& listed, Run& run);

}  // namespace flakecov
