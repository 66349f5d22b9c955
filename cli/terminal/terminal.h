#pragma once

#include <cstdio>
#include <initializer_list>
#include <string>
#include <string_view>

namespace flakecov {

enum class Tone { plain, strong, faint, good, warning, bad, place, removed };

// A piece of a line. It may hold any bytes of the user's.
struct TextSpan {
  TextSpan(std::string_view words, Tone colour = Tone::plain) : text(words), tone(colour) {}
  TextSpan(const std::string& words) : text(words) {}
  TextSpan(const char* words) : text(words) {}

  std::string text;
  Tone tone = Tone::plain;
};

// Text for people. It has colour only on a terminal, and nothing in it can act as a control code or a CI command.
class Terminal {
 public:
  explicit Terminal(std::FILE* stream);

  // terminal.line({{"PASS", Tone::good}, " ", name});
  void line(std::initializer_list<TextSpan> spans = {});
  // After a blank line.
  void heading(std::string_view title, Tone tone = Tone::strong);
  // Several lines, each after `prefix`.
  void block(std::string_view prefix, std::string_view text, Tone tone = Tone::plain);
  // Prose. On a terminal it is wrapped between words.
  void paragraph(std::string_view indent, std::string_view text, Tone tone = Tone::plain);

  // One line that the next output replaces. Shown only on a terminal.
  void transient(std::string_view text);
  // Bytes as they are, for text that was escaped elsewhere.
  void raw(std::string_view bytes);

  bool is_interactive() const { return interactive_; }

 private:
  size_t width() const;

  std::FILE* stream_;
  bool interactive_;
  bool coloured_;
  bool shows_transient_ = false;
};

// Breaks lines between words, so that each holds at most `width` bytes where its words allow.
std::string wrapped(std::string_view text, size_t width);

}  // namespace flakecov
