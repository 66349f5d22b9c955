#include "analyzer/reports/printable.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "support/text.h"

namespace flakecov {
namespace {

bool is_continuation_byte(char byte) { return (byte & 0xC0) == 0x80; }

// The length of the first character, or 0 if it is invalid or a control character.
size_t printable_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return (first >= ' ' && first != 0x7F) || first == '\t' || first == '\n' ? 1 : 0;
  const size_t length = std::countl_one(first);
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = first & (0x7F >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!is_continuation_byte(byte)) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 5> least_of_length = {0, 0, 0xA0, 0x800, 0x10000};  // 0x80 to 0x9F are controls
  const bool is_character = code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) && code != 0xFFFE && code != 0xFFFF;
  return is_character && code >= least_of_length[length] ? length : 0;
}

size_t colour_code_length(std::string_view text) {
  if (!text.starts_with("\x1B[")) return 0;
  const size_t end = text.find_first_not_of("0123456789;", 2);
  return end != std::string_view::npos && (text[end] == 'm' || text[end] == 'K') ? end + 1 : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    size_t length = printable_length(text);
    result += text.substr(0, length);
    if (length == 0) length = text.starts_with("\r\n") ? 1 : colour_code_length(text);
    if (length == 0) result += fmt::format("\\x{:02X}", static_cast<unsigned char>(text[length++]));
    text.remove_prefix(length);
  }
  return result;
}

std::string printable_line(std::string_view text) { return replace_all(printable(text), "\n", "\\n"); }

std::string shortened(std::string_view text, size_t limit) {
  const std::string_view mark = "...";
  size_t characters = 0;
  size_t cut = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (is_continuation_byte(text[i])) continue;
    if (characters + mark.size() <= limit) cut = i;
    if (++characters > limit) return std::string(text.substr(0, cut)).append(mark.substr(0, limit));
  }
  return std::string(text);
}

std::string counted(size_t count, std::string_view noun, std::string_view irregular_plural) {
  if (count != 1 && !irregular_plural.empty()) return fmt::format("{} {}", count, irregular_plural);
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace flakecov
