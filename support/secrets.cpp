#include "support/secrets.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

namespace flakecov {
namespace {

std::set<std::string>& noted_secrets() {
  static std::set<std::string> secrets;
  return secrets;
}

// The passwords in scheme://user:password@host, in order.
std::vector<std::string_view> url_passwords(std::string_view text) {
  std::vector<std::string_view> passwords;
  for (size_t at = text.find("://"); at != std::string_view::npos; at = text.find("://", at + 3)) {
    const std::string_view authority = text.substr(at + 3, text.find_first_of("/\"<> \t\r\n", at + 3) - at - 3);
    const size_t colon = authority.find(':');
    const size_t sign = authority.rfind('@');
    if (sign != std::string_view::npos && colon < sign && colon + 1 < sign) {
      passwords.push_back(authority.substr(colon + 1, sign - colon - 1));
    }
  }
  return passwords;
}

void add_secrets(std::string_view name, std::string_view value, std::set<std::string>& secrets) {
  const auto add = [&](std::string_view secret) {
    // Masking a value such as "1" or "true" would garble the text and hide nothing.
    constexpr size_t shortest_secret = 6;
    if (secret.size() >= shortest_secret) secrets.emplace(secret);
  };
  std::ranges::for_each(url_passwords(value), add);
  if (!looks_secret(name) && !contains(value, "PRIVATE KEY-----")) {
    // A connection string, or a list of flags.
    for (const std::string& part : contains(value, "=")
                                       ? split(replace_all(replace_all(std::string(value), ";", " "), "&", " "), ' ')
                                       : Words{}) {
      if (const size_t sign = part.find('='); sign != std::string::npos)
        add_secrets(part.substr(0, sign), part.substr(sign + 1), secrets);
    }
    return;
  }
  add(value);
  for (const std::string& line : split(value, '\n')) {
    const std::string_view text = trim(line);
    const bool is_quoted = text.size() > 2 && text.front() == text.back() && contains("\"'", text.substr(0, 1));
    add(is_quoted ? text.substr(1, text.size() - 2) : text);
  }
}

void add_assignment(std::string_view assignment, std::set<std::string>& secrets) {
  const size_t sign = assignment.find('=');
  for (const std::string_view password : url_passwords(assignment)) add_secrets("PASSWORD", password, secrets);
  if (sign != std::string_view::npos)
    add_secrets(trim(assignment.substr(0, sign)), assignment.substr(sign + 1), secrets);
}

}  // namespace

bool looks_secret(std::string_view name) {
  static constexpr std::array marks = {"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY",
                                       "_KEY_", "_AUTH_", "_PASS_",   "_PAT_",  "_PWD_",      "_PW_",       "COOKIE"};
  if (name == "PWD") return false;
  if (name.starts_with("-D")) name.remove_prefix(2);
  std::string padded = "_" + std::string(name) + "_";
  std::ranges::transform(padded, padded.begin(),
                         [](unsigned char c) { return std::isalnum(c) ? std::toupper(c) : '_'; });
  return std::ranges::any_of(marks, [&](const char* mark) { return contains(padded, mark); });
}

void note_secrets(const Words& assignments) {
  for (const std::string& assignment : assignments) add_assignment(assignment, noted_secrets());
}

Words known_secrets(const std::map<std::string, std::string>& more_variables) {
  std::set<std::string> secrets = noted_secrets();
  for (char** entry = environ; *entry != nullptr; ++entry) add_assignment(*entry, secrets);
  for (const auto& [name, value] : more_variables) add_secrets(name, value, secrets);
  Words longest_first(secrets.begin(), secrets.end());
  std::ranges::sort(longest_first, std::greater(),
                    [](const std::string& secret) { return std::pair(secret.size(), secret); });
  return longest_first;
}

std::string mask_secrets(std::string text, const std::map<std::string, std::string>& more_variables) {
  for (const std::string& secret : text.empty() ? Words{} : known_secrets(more_variables)) {
    text = replace_all(std::move(text), secret, "***");
  }
  std::string masked;
  size_t copied = 0;
  for (const std::string_view password : url_passwords(text)) {
    const size_t start = password.data() - text.data();
    masked.append(text, copied, start - copied).append("***");
    copied = start + password.size();
  }
  return masked.append(text, copied);
}

}  // namespace flakecov
