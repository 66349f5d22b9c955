#include "runner/suite/trace_reader.h"
#include "runtime/trace_format.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string records(reinterpret_cast<const char*>(data), size);
  flakecov::parse_trace(records, records);
  // Random bytes would never get past the header.
  const flakecov_header header{
      .magic = FLAKECOV_TRACE_MAGIC, .size = 1 << 20, .cursor = sizeof header + size, .slot_count = 8};
  flakecov::parse_trace(std::string(reinterpret_cast<const char*>(&header), sizeof header) + records,
                        std::string(8, 1));
  return 0;
}
