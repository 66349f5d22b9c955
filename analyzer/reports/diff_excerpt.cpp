#include "analyzer/reports/diff_excerpt.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "analyzer/reports/printable.h"
#include "support/text.h"

namespace flakecov {
namespace {

std::vector<DiffLine> read_patch(const std::string& patch) {
  std::vector<DiffLine> lines;
  int next = -1;
  for (const std::string& text : split(patch, '\n')) {
    if (text.starts_with("@@ -") && contains(text, "+")) {
      std::from_chars(&text[text.find('+') + 1], text.data() + text.size(), next);
    } else if (next >= 0 && next < INT32_MAX && (text[0] == ' ' || text[0] == '+' || text[0] == '-')) {
      lines.push_back({text[0], next, text.substr(1, text.size() - (text.ends_with('\r') ? 2 : 1))});
      next += text[0] == '-' ? 0 : 1;
    }
  }
  return lines;
}

}  // namespace

std::string DiffLine::numbered() const {
  constexpr size_t longest_code_line = 200;
  return fmt::format("{}{:>5} | {}", mark, mark == '-' ? "" : std::to_string(line),
                     shortened(printable(text), longest_code_line));
}

std::vector<DiffLine> diff_excerpt(const std::vector<FileDiff>& diffs, const Change& change, int context,
                                   size_t most_lines) {
  const auto diff = std::ranges::find(diffs, change.file, &FileDiff::file);
  if (diff == diffs.end()) return {};
  const std::vector<DiffLine> lines = read_patch(diff->patch);
  const auto is_edit = [](const DiffLine& line) { return line.mark != ' '; };
  const auto is_here = [&](const DiffLine& line) {
    return is_edit(line) && (change.line == 0 || line.line == change.line);
  };
  auto first = std::ranges::find_if(lines, is_here);
  if (first == lines.end()) return {};

  // The rest of the edit is shown too, since a statement may span lines, but never so much that its own line is cut.
  auto last = std::find_if_not(first, lines.end(), is_edit);
  for (size_t room = most_lines / 2; room > 0 && first != lines.begin() && is_edit(first[-1]); --room) --first;
  for (int i = 0; i < context; ++i) {
    if (first != lines.begin() && first[-1].line >= first->line - 1) --first;
    if (last != lines.end() && last->line <= last[-1].line + 1) ++last;
  }
  return {first, first + std::min<ptrdiff_t>(last - first, most_lines)};
}

}  // namespace flakecov
