#include "analyzer/reports/markdown_text.h"

#include <fmt/core.h>

#include <cctype>

#include "analyzer/reports/printable.h"
#include "support/text.h"

namespace flakecov {
namespace {

std::string entity_of(char character) {
  if (character == '<') return "&lt;";
  if (character == '>') return "&gt;";
  return character == '&' ? "&amp;" : fmt::format("&#{};", static_cast<int>(character));
}

bool is_word_byte(const std::string& text, size_t position) {
  return position < text.size() && std::isalnum(static_cast<unsigned char>(text[position])) != 0;
}

std::string escaped_inline(const std::string& text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool starts_emphasis = text[i] == '_' && !(is_word_byte(text, i - 1) && is_word_byte(text, i + 1));
    const bool starts_link = text.compare(i, 3, "://") == 0 || (i >= 3 && text.compare(i - 3, 4, "www.") == 0);
    const bool starts_block = i == 0 && contains(" \t-+=:/", text.substr(0, 1));
    const bool is_markup = contains("<>&\\`*[]|~#$@{", text.substr(i, 1));
    result += is_markup || starts_emphasis || starts_link || starts_block ? entity_of(text[i]) : text.substr(i, 1);
  }
  return result;
}

}  // namespace

std::string markdown_code(std::string_view text) { return "<code>" + escaped_inline(printable_line(text)) + "</code>"; }

std::string markdown_text(std::string_view text) {
  // GitHub and GitLab find mentions after they have decoded entities, but not within code.
  Words words = split(printable_line(text), ' ');
  for (std::string& word : words) {
    word = word.find_first_of("@#") == std::string::npos ? escaped_inline(word) : markdown_code(word);
  }
  return replace_all(join(words, " "), " &#45;", " -");
}

std::string markdown_block(std::string_view text, std::string_view language) {
  std::string result = language.empty() ? "<pre>" : fmt::format("<pre lang=\"{}\">", language);
  bool starts_line = true;
  for (const char byte : printable(text)) {
    const bool starts_command = (starts_line && (byte == ':' || byte == '/')) || byte == '#';
    result += starts_command || byte == '<' || byte == '>' || byte == '&' || byte == '`' ? entity_of(byte)
                                                                                         : std::string(1, byte);
    starts_line = byte == '\n' || (starts_line && (byte == ' ' || byte == '\t'));
  }
  return result + "</pre>\n\n";
}

}  // namespace flakecov
