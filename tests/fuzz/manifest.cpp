#include "runner/build/manifest.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace flakecov;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  decode<std::vector<UnitRecord>>(bytes);
  const auto manifest = decode<Manifest>(bytes);
  if (!manifest) return 0;
  if (!decode<Manifest>(encode(*manifest))) std::abort();
  static const TemporaryFolder state;
  Store store;
  unpack_manifest(store.put_blob(bytes), store, PortablePaths("/root", "/root/build"), StateFolder(state.path()));
  return 0;
}
