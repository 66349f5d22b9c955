#pragma once

#include <map>

#include "cli/options/option.h"

namespace flakecov {

// The values of the options that were given, by name, as they were typed.
using GivenValues = std::map<std::string, Words>;

// Sorts the words that follow the command's name. Refuses unknown options and missing values.
GivenValues parse_command_line(const Options& options, Words words);

}  // namespace flakecov
