// What is worth keeping of a test's output.
#pragma once

#include "runner/suite/execution.h"

namespace flakecov {

// The first report of a sanitizer; empty if there is none.
std::string_view sanitizer_report(std::string_view output);

// Whether a sanitizer reported something that sets the exit status when the program ends.
bool has_fatal_sanitizer_report(std::string_view output);

// The case's own part of the output, if the framework marks it.
std::optional<std::string_view> output_of_case(std::string_view output, const std::string& name);

// Whether something was printed after the framework's summary of a failed run, or no summary can be made out.
bool may_go_on_after_summary(std::string_view output);

std::string_view last_line(std::string_view output);

// With secrets masked, the test's own among them, and the middle of a long text left out.
std::string fit_to_store(std::string_view text, const SuiteTest& test);

}  // namespace flakecov
