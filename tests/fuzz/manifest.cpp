#include "runner/build/manifest.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace flakecov;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (const auto manifest = decode<Manifest>(bytes); manifest && !decode<Manifest>(encode(*manifest))) std::abort();
  decode<std::vector<UnitRecord>>(bytes);
  return 0;
}
