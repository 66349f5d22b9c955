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

std::string mask_secrets(std::string text) {
  // Masking a value such as "1" or "true" would garble the text and hide nothing.
  constexpr size_t shortest_secret = 6;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const size_t equals = variable.find('=');
    const std::string_view value = variable.substr(equals + 1);
    if (value.size() >= shortest_secret && looks_secret(variable.substr(0, equals))) {
      text = replace_all(std::move(text), value, "***");
    }
  }
  return text;
}

}  // namespace flakecov
