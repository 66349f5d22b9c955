#pragma once

#include <string>
#include <string_view>

#include "support/files.h"

namespace flakecov {

// 32 hexadecimal digits that identify contents. Fast, and not fit to hide a secret.
std::string hash_text(std::string_view text);

// Empty if the file cannot be read.
std::string hash_file(const fs::path& path);

}  // namespace flakecov
