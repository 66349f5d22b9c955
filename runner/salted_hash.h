#pragma once

#include <sha2.h>

#include <array>

#include "support/text.h"

namespace flakecov {

// For what may hold a secret, and is stored only to be compared.
inline std::string salted_hash(const std::string& salt, const Words& parts) {
  std::string text = salt;
  for (const std::string& part : parts) text += '\0' + part;
  std::array<char, SHA256_DIGEST_STRING_LENGTH> digits{};
  SHA256Data(reinterpret_cast<const uint8_t*>(text.data()), text.size(), digits.data());
  return {digits.data(), 24};
}

}  // namespace flakecov
