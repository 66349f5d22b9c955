#include "support/json.h"

#include <gtest/gtest.h>

namespace flakecov {
namespace {

TEST(Records, EndlessNestingIsRefused) {
  // The heads of an array of one, and of a byte string, a text and an array of no stated length.
  for (const char head : {'\x81', '\x5f', '\x7f', '\x9f'}) {
    EXPECT_TRUE(decode_cbor(std::string(1'000'000, head)).is_discarded());
  }
}

TEST(Records, BytesThatLookLikeHeadsAreKept) {
  for (const size_t size : {0, 23, 24, 255, 256, 65535, 65536}) {
    const Json record = {std::string(size, '\x7f'), size, -0x7f7f7f7f7f, 0.1, 0.5, true, nullptr, Json::object()};
    EXPECT_EQ(decode_cbor(encode(record)), record);
  }
}

}  // namespace
}  // namespace flakecov
