#pragma once

#include "instrument/records/session.h"

namespace flakecov {

// The slots in use, shared by the compiles and links of one build. It is locked for as long as this object lives.
class SlotList {
 public:
  explicit SlotList(const StateFolder& state);

  // Past the table's size, probes share slots, which can only make more tests suspect.
  uint32_t slot_for(const std::string& owner);

  void save() const { write_file(path_, text_); }

 private:
  fs::path path_;
  FileLock lock_;
  std::string text_;
  std::map<std::string, size_t> slots_;
};

}  // namespace flakecov
