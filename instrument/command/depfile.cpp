#include "instrument/command/depfile.h"

namespace flakecov {

Words depfile_inputs(std::string_view text) {
  Words inputs;
  std::string word;
  bool past_targets = false;
  const auto end_word = [&] {
    if (past_targets && !word.empty()) inputs.push_back(word);
    past_targets |= word.ends_with(':');
    word.clear();
  };
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (c == '\\' && next == '\n') {
      end_word();
      ++i;
    } else if ((c == '\\' && (next == ' ' || next == '\t' || next == '#')) || (c == '$' && next == '$')) {
      word += text[++i];
    } else if (c == ' ' || c == '\t' || c == '\n') {
      end_word();
      if (c == '\n' && past_targets) break;
    } else {
      word += c;
    }
  }
  end_word();
  return inputs;
}

std::string depfile_without(std::string text, std::string_view name) {
  const auto starts_word = [&](size_t at) {
    return at == 0 || text[at - 1] == '\n' || (text[at - 1] == ' ' && (at < 2 || text[at - 2] != '\\'));
  };
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name)) {
    size_t start = at;
    while (!starts_word(start)) --start;
    size_t end = at + name.size();
    if (text.compare(end, 2, ":\n") == 0) {
      end += 2;  // the empty rule that -MP adds
    } else if (start > 0) {
      --start;
    }
    text.erase(start, end - start);
  }
  return text;
}

}  // namespace flakecov
