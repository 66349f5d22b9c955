// Passing any bytes into CMake code, and out of it.
#pragma once

#include "support/text.h"

namespace flakecov {

inline std::string cmake_quoted(std::string text) {
  for (const std::string special : {"\\", "\"", "$"}) text = replace_all(std::move(text), special, "\\" + special);
  return "\"" + replace_all(std::move(text), "\r", "\\r") + "\"";
}

// Undoes string(HEX). A letter leads the digits, so that the word is never empty.
inline std::string from_cmake_hex(const std::string& word) {
  std::string bytes;
  for (size_t at = 1; at + 1 < word.size(); at += 2) bytes += static_cast<char>(std::stoi(word.substr(at, 2), {}, 16));
  return bytes;
}

}  // namespace flakecov
