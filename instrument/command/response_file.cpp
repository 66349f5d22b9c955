#include "instrument/command/response_file.h"

#include <cctype>

#include "support/files.h"

namespace flakecov {
namespace {

Words response_words(std::string_view text) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c))) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (c == '\\' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

void expand_into(Words& expanded, const Words& words, int& files_left) {
  for (const std::string& word : words) {
    std::error_code ignored;
    const bool names_file = word.starts_with('@') && files_left > 0 && fs::is_regular_file(word.substr(1), ignored);
    if (const auto text = names_file ? try_read_file(word.substr(1)) : std::nullopt) {
      expand_into(expanded, response_words(*text), --files_left);
    } else {
      expanded.push_back(word);
    }
  }
}

}  // namespace

Words expand_response_files(const Words& words) {
  int files_left = 200;  // files may name each other
  Words expanded;
  expand_into(expanded, words, files_left);
  return expanded;
}

std::string response_file_text(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    text += '"' + replace_all(replace_all(word, "\\", "\\\\"), "\"", "\\\"") + "\"\n";
  }
  return text;
}

}  // namespace flakecov
