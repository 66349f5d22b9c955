// The instructions of an entry probe. They do what runtime/hits.h asks of every probe, and then jump to the function.
// They leave the stack alone, and change only what the ABI lets a call change on its way: the flags on x86-64, and x16
// and x17 on AArch64.
#pragma once

#include "instrument/objects/object.h"

namespace flakecov {

struct SymbolOffset {
  size_t symbol = 0;
  int64_t offset = 0;
};

size_t stub_size(const Elf64_Ehdr& file);

// Appends it to the section. `function` is an offset in that section.
void append_stub(const Elf64_Ehdr& file, Section& section, SymbolOffset slot, SymbolOffset was_hit, uint64_t function);

}  // namespace flakecov
