#pragma once

#include <string>
#include <utility>

namespace flakecov {

// Reads "I/N", "auto" or "auto/N" into a number from 1 and a count.
std::pair<int, int> parse_shard(const std::string& text);

}  // namespace flakecov
