#include "cli/spelling.h"

#include <algorithm>
#include <numeric>

namespace flakecov {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string nearest_word(std::string_view word, const Words& known) {
  constexpr size_t longest_compared = 200;
  const auto distance = [&](const std::string& other) {
    return edit_distance(word.substr(0, longest_compared), other);
  };
  return known.empty() ? "" : *std::ranges::min_element(known, {}, distance);
}

}  // namespace flakecov
