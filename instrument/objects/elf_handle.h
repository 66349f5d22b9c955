#pragma once

#include <libelf.h>

#include <memory>
#include <string_view>

namespace flakecov {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

// The bytes must outlive the handle. libelf writes to them only if it is asked to update the file.
inline ElfHandle open_elf(std::string_view bytes) {
  elf_version(EV_CURRENT);
  return {elf_memory(const_cast<char*>(bytes.data()), bytes.size()), elf_end};
}

}  // namespace flakecov
