#pragma once

#include <string>
#include <string_view>

namespace flakecov {

// Whether a variable or macro with this name is likely to hold a secret.
bool looks_secret(std::string_view name);

// Replaces the values of this process's secret-looking environment variables.
std::string mask_secrets(std::string text);

}  // namespace flakecov
