#pragma once

#include <fcntl.h>
#include <libelf.h>
#include <unistd.h>

#include <memory>
#include <string_view>

namespace flakecov {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

// The bytes must outlive the handle. libelf writes to them only if it is asked to update the file.
inline ElfHandle open_elf(std::string_view bytes) {
  elf_version(EV_CURRENT);
  return {elf_memory(const_cast<char*>(bytes.data()), bytes.size()), elf_end};
}

// Null if the file cannot be read.
inline ElfHandle map_elf(const char* path) {
  elf_version(EV_CURRENT);
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  ElfHandle elf(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr), elf_end);
  elf_cntl(elf.get(), ELF_C_FDREAD);
  close(descriptor);
  return elf;
}

}  // namespace flakecov
