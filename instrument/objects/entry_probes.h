// Adds probes to the functions of a compiled object.
//
// A function's section gets a stub in front of its code, and its symbols then name the stub and the code together, so
// that a backtrace finds the same name. Whatever points into the code, from jump tables to debug information, follows
// it; only calls and pointers to the function lead to the stub. The functions of one section call each other without
// relocations, so they share one slot: whoever runs any of them has come in through a stub.
#pragma once

#include <map>

#include "instrument/objects/object.h"

namespace flakecov {

// The part of the hit table that one link's entry probes use. See runtime/hits.h.
class ProbeWindow {
 public:
  ProbeWindow(const Elf64_Ehdr& model, uint32_t lowest_slot, uint32_t highest_slot);

  uint32_t first_slot() const { return first_slot_; }
  // The link needs it beside the edited objects.
  Object object() const;

 private:
  Elf64_Ehdr model_;
  uint32_t page_size_;
  uint32_t first_slot_;
  uint32_t size_;
};

// `slots` is by section. Throws UnusableObject.
void add_entry_probes(Object& object, const std::map<size_t, uint32_t>& slots, const ProbeWindow& window);

}  // namespace flakecov
