#include "analyzer/toml_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace flakecov {
namespace {

constexpr int most_dots_in_a_line = 1000;  // toml++ recurses once for each part of a dotted key

}  // namespace

Error error_at(const fs::path& file, size_t line, std::string_view problem) {
  return Error(fmt::format("{}:{}: {}", file.string(), line, problem));
}

Error TomlFile::past_limit() const {
  return Error(fmt::format("{} must be a plain file of at most {} KiB", path_.string(), most_kib_));
}

std::string TomlFile::read() const {
  if (!fs::is_regular_file(path_) || fs::file_size(path_) > most_kib_ * 1024) throw past_limit();
  return read_file(path_);
}

toml::table TomlFile::parse(const std::string& text) const {
  if (text.size() > most_kib_ * 1024) throw past_limit();
  if (text.find('\0') != std::string::npos) {
    throw Error(path_.string() + " is in UTF-16, or is not text. Save it as UTF-8");
  }
  for (const std::string& line : split(text, '\n')) {
    if (std::ranges::count(line, '.') > most_dots_in_a_line) {
      throw Error(fmt::format("{} has a line with more than {} dots", path_.string(), most_dots_in_a_line));
    }
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw error_at(path_, error.source().begin.line, error.description());
  }
}

}  // namespace flakecov
