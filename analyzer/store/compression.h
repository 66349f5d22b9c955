#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace flakecov {

// One zstd frame, with a checksum. Refuses more than 1 GiB.
std::string compress(std::string_view contents);

// Empty if the frame is damaged.
std::optional<std::string> decompress(std::string_view frame);

}  // namespace flakecov
