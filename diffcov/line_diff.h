#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flakecov {

// Lines [base_start, base_start + base_count) became [head_start, head_start + head_count). Lines count from 1. Where a
// count is 0, the start is the line that follows the gap.
struct Hunk {
  int base_start = 0;
  int base_count = 0;
  int head_start = 0;
  int head_count = 0;
};

// In order, with no context lines. The bytes are treated as text whatever they hold.
std::vector<Hunk> diff_lines(std::string_view base, std::string_view head);

// The hunks of a unified diff, with three lines of context and no file header. Empty if nothing differs.
std::string unified_diff(std::string_view base, std::string_view head);

}  // namespace flakecov
