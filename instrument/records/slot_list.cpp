#include "instrument/records/slot_list.h"

#include "runtime/hits.h"
#include "support/hash.h"

namespace flakecov {

SlotList::SlotList(const StateFolder& state)
    : path_(state.slots()), lock_(state.slots().string() + ".lock"), text_(try_read_file(path_).value_or("")) {
  for (const std::string& line : split(text_, '\n')) slots_.try_emplace(line, slots_.size());
}

uint32_t SlotList::slot_for(const std::string& owner) {
  const auto [slot, is_new] = slots_.try_emplace(hash_text(owner), slots_.size());
  if (is_new) text_ += slot->first + "\n";
  return slot->second % FLAKECOV_SLOT_COUNT;
}

}  // namespace flakecov
