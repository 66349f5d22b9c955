#pragma once

#include <map>
#include <string>
#include <string_view>

namespace flakecov {

// Whether a variable or macro with this name is likely to hold a secret.
bool looks_secret(std::string_view name);

// Replaces the values of the secret-looking ones among this process's environment variables and `more_variables`.
std::string mask_secrets(std::string text, const std::map<std::string, std::string>& more_variables = {});

}  // namespace flakecov
