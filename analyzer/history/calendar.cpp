#include "analyzer/history/calendar.h"

#include <array>
#include <chrono>
#include <ctime>
#include <regex>

namespace flakecov {

std::optional<int64_t> parse_time(const std::string& text) {
  static const std::regex form(
      R"((\d{4})-?(\d\d)-?(\d\d)(?:[Tt ](\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,]\d+)?)?)? ?(?:([Zz])|([-+])(\d\d)(?::?(\d\d))?)?)?)");
  constexpr size_t longest = 64;  // std::regex recurses once per character
  std::smatch parts;
  if (text.size() > longest || !std::regex_match(text, parts, form)) return std::nullopt;
  const auto number = [&](int part) { return parts[part].matched ? std::stoi(parts[part]) : 0; };
  const auto date = std::chrono::year(number(1)) / number(2) / number(3);
  if (!date.ok() || number(4) > 23 || number(5) > 59 || number(6) > 60 || number(9) > 23 || number(10) > 59) {
    return std::nullopt;
  }
  std::tm fields{.tm_sec = number(6),
                 .tm_min = number(5),
                 .tm_hour = number(4),
                 .tm_mday = number(3),
                 .tm_mon = number(2) - 1,
                 .tm_year = number(1) - 1900,
                 .tm_isdst = -1};
  if (!parts[7].matched && !parts[8].matched) return std::mktime(&fields);
  const int offset = number(9) * 3600 + number(10) * 60;
  return timegm(&fields) + (parts[8] == "-" ? offset : -offset);
}

std::string format_time(int64_t time) {
  std::tm fields{};
  gmtime_r(&time, &fields);
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &fields);
  return text.data();
}

std::string format_date(int64_t time) {
  const std::string whole = format_time(time);
  return whole.substr(0, whole.find('T'));
}

}  // namespace flakecov
