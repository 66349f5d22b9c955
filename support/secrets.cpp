#include "support/secrets.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "support/text.h"

namespace flakecov {

bool looks_secret(std::string_view name) {
  static constexpr std::array marks = {"TOKEN",  "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL",
                                       "APIKEY", "_KEY_",  "_AUTH_",   "_PASS_", "_PAT_",      "COOKIE"};
  std::string padded = "_" + std::string(name) + "_";
  std::ranges::transform(padded, padded.begin(), [](unsigned char c) { return std::toupper(c); });
  return std::ranges::any_of(marks, [&](const char* mark) { return contains(padded, mark); });
}

std::string mask_secrets(std::string text, const std::map<std::string, std::string>& more_variables) {
  // Masking a value such as "1" or "true" would garble the text and hide nothing.
  constexpr size_t shortest_secret = 6;
  const auto mask = [&](std::string_view name, std::string_view value) {
    if (value.size() >= shortest_secret && contains(text, value) && looks_secret(name)) {
      text = replace_all(std::move(text), value, "***");
    }
  };
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const size_t equals = variable.find('=');
    mask(variable.substr(0, equals), variable.substr(equals + 1));
  }
  for (const auto& [name, value] : more_variables) mask(name, value);
  return text;
}

}  // namespace flakecov
