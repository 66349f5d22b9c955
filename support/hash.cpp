#include "support/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <fstream>

namespace flakecov {
namespace {

std::string hexadecimal(XXH128_hash_t hash) {
  std::array<char, 33> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
  return digits.data();
}

}  // namespace

std::string hash_text(std::string_view text) { return hexadecimal(XXH3_128bits(text.data(), text.size())); }

uint64_t hash_number(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

uint64_t hash_numbers(std::span<const uint64_t> numbers) { return XXH3_64bits(numbers.data(), numbers.size_bytes()); }

std::string hash_file(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return {};
  std::ifstream stream(path, std::ios::binary);
  if (!stream) return {};
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  std::array<char, 1 << 16> chunk;
  while (stream.read(chunk.data(), chunk.size()).gcount() > 0) {
    XXH3_128bits_update(&state, chunk.data(), stream.gcount());
  }
  return hexadecimal(XXH3_128bits_digest(&state));
}

}  // namespace flakecov
