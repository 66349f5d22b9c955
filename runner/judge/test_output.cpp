#include "runner/judge/test_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/secrets.h"

namespace flakecov {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr std::array<std::string_view, 6> fatal_sanitizer_marks = {
    "ERROR: AddressSanitizer",  "ERROR: LeakSanitizer",      "WARNING: ThreadSanitizer",
    "WARNING: MemorySanitizer", "ERROR: HWAddressSanitizer", "ERROR: UndefinedBehaviorSanitizer"};

size_t first_fatal_mark(std::string_view output) {
  size_t first = nowhere;
  for (const std::string_view mark : fatal_sanitizer_marks) first = std::min(first, output.find(mark));
  return first;
}

}  // namespace

std::string_view sanitizer_report(std::string_view output) {
  const size_t fatal = first_fatal_mark(output);
  const size_t mark = fatal != nowhere ? fatal : output.find(": runtime error: ");
  if (mark == nowhere) return {};
  output.remove_prefix(output.rfind('\n', mark) + 1);
  // GCC's UBSan writes one line, with no summary.
  const size_t summary = output.find("\nSUMMARY: ");
  if (summary == nowhere) return fatal != nowhere ? output : output.substr(0, output.find('\n'));
  return output.substr(0, output.find('\n', summary + 1));
}

bool has_fatal_sanitizer_report(std::string_view output) { return first_fatal_mark(output) != nowhere; }

std::optional<std::string_view> output_of_case(std::string_view output, const std::string& name) {
  constexpr std::string_view start_mark = "[ RUN      ] ";
  const size_t start = output.find(fmt::format("{}{}\n", start_mark, name));
  if (start == nowhere) return std::nullopt;
  output.remove_prefix(start);
  return output.substr(0, std::min(output.find(start_mark, 1), output.find("\n[----------] ")));
}

bool may_go_on_after_summary(std::string_view output) {
  for (const std::string_view mark :
       {" DISABLED TEST", " FAILED TEST", "FAILURE!", "\nassertions: ", " detected in the test module"}) {
    const size_t summary = output.rfind(mark);
    if (summary == nowhere) continue;
    const Words rest = split(output.substr(std::min(output.find('\n', summary + 1), output.size())), '\n');
    constexpr size_t longest_colour_code = 12;
    return std::ranges::any_of(rest, [](const std::string& line) {
      return !trim(line).empty() && (!line.starts_with('\033') || line.size() > longest_colour_code);
    });
  }
  return !trim(output).empty();
}

std::string_view last_line(std::string_view output) {
  output = trim(output);
  return output.substr(output.rfind('\n') + 1);
}

std::string fit_to_store(std::string_view text, const SuiteTest& test) {
  constexpr size_t kept_at_each_end = size_t{16} * 1024;
  std::string kept = mask_secrets(std::string(text), test.environment);
  if (kept.size() > 2 * kept_at_each_end) {
    const size_t dropped = kept.size() - 2 * kept_at_each_end;
    kept.replace(kept_at_each_end, dropped, fmt::format("\n[{} bytes left out]\n", dropped));
  }
  return kept;
}

}  // namespace flakecov
