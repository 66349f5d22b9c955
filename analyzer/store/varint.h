#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace flakecov {

inline void put_number(std::string& bytes, uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

// Zigzag coded, so that a small step either way takes one byte.
inline void put_step(std::string& bytes, int64_t step) { put_number(bytes, step < 0 ? -2 * step - 1 : 2 * step); }

inline void put_text(std::string& bytes, std::string_view text) {
  put_number(bytes, text.size());
  bytes += text;
}

// Past the end it gives zeros, and remembers that it failed.
class NumberReader {
 public:
  explicit NumberReader(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  uint64_t number() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && next_ != end_; shift += 7) {
      const auto byte = static_cast<unsigned char>(*next_++);
      number |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
    failed_ = true;
    return 0;
  }

  // To be added with wrap-around.
  uint32_t step() {
    const uint64_t coded = number();
    return static_cast<uint32_t>(coded % 2 == 0 ? coded / 2 : ~(coded / 2));
  }

  // A count of things that each take at least a byte of what is left.
  size_t count() {
    const uint64_t count = number();
    failed_ |= count > static_cast<uint64_t>(end_ - next_);
    return failed_ ? 0 : count;
  }

  std::string_view text() {
    const size_t size = count();
    next_ += size;
    return {next_ - size, size};
  }

  bool at_end() const { return next_ == end_; }
  bool failed() const { return failed_; }

 private:
  const char* next_;
  const char* end_;
  bool failed_ = false;
};

}  // namespace flakecov
