#pragma once

#include "analyzer/reports/report.h"
#include "cli/terminal/terminal.h"

namespace flakecov {

// What was cleared, what blocks and why, and last of all the conclusion, which is thus on the screen at the end.
void print_summary(Terminal& terminal, const Report& report);

// Each change's place and cause, with up to `diff_lines` lines of its diff.
void print_changes(Terminal& terminal, const std::string& indent, const std::vector<Change>& changes,
                   const std::vector<FileDiff>& diffs, size_t most_changes, size_t diff_lines);

Tone tone_of(const TestResult& test);

}  // namespace flakecov
