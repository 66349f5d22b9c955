// Runs rounds of tests.
#pragma once

#include "runner/judge/base_view.h"
#include "runner/judge/scan.h"

namespace flakecov {

// Every test whole or, with `isolate`, every case of a framework's program by itself.
std::vector<Selection> select_tests(Suite& suite, const std::vector<SuiteTest>& tests, bool isolate);

// Runs the selections, and then the cases that a failure kept from starting. A test that cannot bear tracing runs
// untraced.
std::vector<Trial> run_round(Suite& suite, const BuiltProject& project, const BaseView& base,
                             std::vector<Selection> selections, const Conditions& conditions);

// With `of_passes`, every test is taken to have failed.
FailureHits hits_of_failures(const std::vector<Trial>& trials, bool of_passes);

// Real paths.
std::set<std::string> files_written_by(const std::vector<Trial>& trials);

}  // namespace flakecov
