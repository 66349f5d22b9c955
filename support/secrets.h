// Keeps passwords and keys out of the store and the reports. A value is a secret if the name that it was given under
// looks like one, or if it is the password of a URL.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "support/text.h"

namespace flakecov {

// Whether a variable, macro or option with this name is likely to hold a secret.
bool looks_secret(std::string_view name);

// From now on, knows the secrets among these words of the form NAME=VALUE, as it knows those of the environment.
void note_secrets(const Words& assignments);

// The longest first. Each line of a value counts by itself too.
Words known_secrets(const std::map<std::string, std::string>& more_variables = {});

// Replaces the known secrets, and the password of any URL.
std::string mask_secrets(std::string text, const std::map<std::string, std::string>& more_variables = {});

}  // namespace flakecov
