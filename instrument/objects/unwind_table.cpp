#include "instrument/objects/unwind_table.h"

#include <cstring>
#include <map>

namespace flakecov {

std::vector<UnwindEntry> read_unwind_table(std::string_view table) {
  struct {
    uint32_t length;       // of what follows this field
    uint32_t common_link;  // how far back from this field its common entry starts; 0 in a common entry
  } header{};
  std::map<uint64_t, ByteRange> common_entries;
  std::vector<UnwindEntry> entries;
  for (uint64_t start = 0; start + sizeof header <= table.size(); start += sizeof header.length + header.length) {
    std::memcpy(&header, table.data() + start, sizeof header);
    ByteRange span{start + sizeof header, start + sizeof header.length + header.length};
    const auto common = common_entries.find(start + sizeof header.length - header.common_link);
    if (header.length == 0) continue;
    if (span.end > table.size() || span.end < span.begin ||
        (header.common_link != 0 && common == common_entries.end())) {
      throw UnusableObject("its unwind table is damaged");
    }
    if (header.common_link == 0) common_entries[start] = span;
    if (header.common_link != 0) entries.push_back({span, common->second});
  }
  return entries;
}

}  // namespace flakecov
