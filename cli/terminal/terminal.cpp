#include "cli/terminal/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "analyzer/reports/printable.h"
#include "support/process.h"

namespace flakecov {
namespace {

std::string_view colour_code(Tone tone) {
  constexpr std::array codes = {"", "\x1B[1m", "\x1B[2m", "\x1B[32m", "\x1B[33m", "\x1B[1;31m", "\x1B[36m", "\x1B[31m"};
  return codes.at(static_cast<size_t>(tone));
}

// GitHub Actions obeys a line of the log that starts with "::". It and Azure obey "##[" and "##vso[" anywhere.
std::string without_ci_commands(std::string line) {
  const size_t start = line.find("::");
  // The runner trims Unicode's spaces too.
  const auto may_be_blank = [](char byte) { return byte == ' ' || byte == '\t' || (byte & 0x80) != 0; };
  if (start != std::string::npos && std::all_of(line.begin(), line.begin() + start, may_be_blank)) {
    line.insert(start, "\\");
  }
  return replace_all(replace_all(line, "##[", "##\\["), "##vso[", "##vso\\[");
}

}  // namespace

Terminal::Terminal(std::FILE* stream)
    : stream_(stream),
      interactive_(isatty(fileno(stream)) != 0 && environment_value("TERM") != "dumb"),
      coloured_(interactive_ && environment_value("NO_COLOR").empty()) {}

void Terminal::line(std::initializer_list<TextSpan> spans) {
  std::string text;
  for (const TextSpan& span : spans) {
    const std::string_view code = coloured_ ? colour_code(span.tone) : "";
    text.append(code).append(printable_line(span.text)).append(code.empty() ? "" : "\x1B[0m");
  }
  raw(without_ci_commands(text) + "\n");
}

void Terminal::heading(std::string_view title, Tone tone) {
  line();
  line({{title, tone}});
}

void Terminal::block(std::string_view prefix, std::string_view text, Tone tone) {
  const std::string lines = printable(text);
  for (size_t start = 0; start < lines.size();) {
    const size_t end = std::min(lines.find('\n', start), lines.size());
    line({{prefix, Tone::faint}, {std::string_view(lines).substr(start, end - start), tone}});
    start = end + 1;
  }
}

void Terminal::paragraph(std::string_view indent, std::string_view text, Tone tone) {
  block(indent, interactive_ ? wrapped(text, std::max(width(), indent.size() + 20) - indent.size()) : text, tone);
}

void Terminal::transient(std::string_view text) {
  if (!interactive_) return;
  raw(shortened(replace_all(printable_line(text), "\t", " "), width() - 1));
  shows_transient_ = !text.empty();
}

void Terminal::raw(std::string_view bytes) {
  if (shows_transient_) std::fputs("\r\x1B[K", stream_);
  shows_transient_ = false;
  std::fwrite(bytes.data(), 1, bytes.size(), stream_);
  std::fflush(stream_);
}

size_t Terminal::width() const {
  winsize size{};
  return ioctl(fileno(stream_), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string wrapped(std::string_view text, size_t width) {
  std::string result(text);
  size_t line_start = 0;
  size_t last_space = std::string::npos;
  for (size_t i = 0; i < result.size(); ++i) {
    if (result[i] == ' ') last_space = i;
    if (result[i] == '\n') {
      line_start = i + 1;
    } else if (i - line_start >= width && last_space != std::string::npos && last_space > line_start) {
      result[last_space] = '\n';
      line_start = last_space + 1;
    }
  }
  return result;
}

}  // namespace flakecov
