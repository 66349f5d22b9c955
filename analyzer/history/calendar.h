#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace flakecov {

inline constexpr int64_t seconds_per_day = 86400;

// Seconds since 1970 of an ISO 8601 date, or date and time. Without a zone it is local time, as the standard says.
std::optional<int64_t> parse_time(const std::string& text);

std::string format_time(int64_t time);  // 2024-01-31T12:00:00Z
std::string format_date(int64_t time);  // 2024-01-31, in UTC

}  // namespace flakecov
