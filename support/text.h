#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace flakecov {

using Words = std::vector<std::string>;

// The pieces between separators. Empty pieces are dropped.
Words split(std::string_view text, char separator);
std::string join(const Words& words, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string_view trim(std::string_view text);
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

inline void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

// A command line that a POSIX shell reads back as these words.
std::string shell_join(const Words& words);

}  // namespace flakecov
