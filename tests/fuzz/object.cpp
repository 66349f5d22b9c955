#include "instrument/objects/archive.h"
#include "instrument/objects/entry_probes.h"
#include "instrument/objects/link_plan.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  using namespace flakecov;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  FingerprintTable::decode(bytes);
  for (const ArchiveMember& member : read_archive(bytes))
    replace_members(bytes, {{member.bytes.data() - bytes.data(), "new"}});
  Object object = read_object(bytes);
  if (!FingerprintTable::decode(FingerprintTable::encode(MachineCode(object)))) std::abort();
  const auto plans = plan_entry_probes({{bytes, {{}}}}, {}, [](const SymbolFingerprint&) { return false; });
  std::map<size_t, uint32_t> slots;
  for (const auto& [section, change] : plans.front().probes) slots[section] = 1;
  add_entry_probes(object, slots, ProbeWindow(object.header, 1, 1));
  write_object(std::move(object));
  return 0;
} catch (const flakecov::UnusableObject&) {
  return 0;
}
