#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "support/files.h"

namespace flakecov {

// 32 hexadecimal digits that identify contents. Fast, and not fit to hide a secret.
std::string hash_text(std::string_view text);

// 64 bits, for where there are very many.
uint64_t hash_number(std::string_view text);
uint64_t hash_numbers(std::span<const uint64_t> numbers);
inline uint64_t hash_numbers(std::initializer_list<uint64_t> numbers) { return hash_numbers(std::span(numbers)); }

// Empty if the file cannot be read.
std::string hash_file(const fs::path& path);

}  // namespace flakecov
