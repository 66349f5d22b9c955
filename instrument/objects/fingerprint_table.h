// What is kept of an object's machine code, to compare later compiles with. Its bytes are a format number, a count, and
// that many pairs of a key and a fingerprint in the order of the keys, all as 64-bit little-endian numbers. For each
// root and each sole definition there follow its key, a letter `r` or `s`, and its name with a null byte.
#pragma once

#include "instrument/objects/machine_code.h"

namespace flakecov {

class FingerprintTable {
 public:
  // The definitions that matter when they are gone.
  struct Named {
    uint64_t key = 0;
    bool is_root = false;
    std::string name;
  };

  static std::string encode(const MachineCode& code);
  // Empty if the bytes are no such table.
  static std::optional<FingerprintTable> decode(std::string_view bytes);

  std::optional<uint64_t> find(uint64_t key) const;
  const std::vector<Named>& named() const { return named_; }

 private:
  std::vector<std::pair<uint64_t, uint64_t>> entries_;
  std::vector<Named> named_;
};

}  // namespace flakecov
