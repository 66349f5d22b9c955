#include "analyzer/store/run_format.h"

// The first byte is the size of the run's results, and its details follow them.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace flakecov;
  if (size == 0 || data[0] >= size) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 1, size - 1);
  const TestId test{"program", "name"};
  Run run;
  if (const auto summary = decode_results(bytes.substr(0, data[0]))) {
    decode_details(bytes.substr(data[0]), *summary, [&](const ResultSummary&) { return &test; }, run);
  }
  return 0;
}
