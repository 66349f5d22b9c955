// A relocatable ELF file for x86-64 or AArch64, as plain data that can be edited and written again.
#pragma once

#include <elf.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace flakecov {

// The object is damaged, is of a kind that flakecov does not know, or holds no final machine code.
class UnusableObject : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Section {
  std::string name;
  Elf64_Shdr header{};
  std::string bytes;  // none for the tables of symbols, names and relocations, which are written anew
  std::vector<Elf64_Rela> relocations;
  size_t group = 0;  // the section that lists its group

  bool has_flag(uint64_t flag) const { return (header.sh_flags & flag) != 0; }
};

struct Symbol {
  std::string name;
  Elf64_Sym entry{};
  size_t section = 0;  // 0 if it is undefined, absolute or common

  unsigned type() const { return ELF64_ST_TYPE(entry.st_info); }
  unsigned binding() const { return ELF64_ST_BIND(entry.st_info); }
  bool is_local() const { return binding() == STB_LOCAL; }
  bool is_function() const { return type() == STT_FUNC || type() == STT_GNU_IFUNC; }
};

struct Object {
  Elf64_Ehdr header{};
  std::vector<Section> sections;
  std::vector<Symbol> symbols;  // in any order: writing puts the local ones first
  size_t section_names = 0;

  const Symbol& target_of(const Elf64_Rela& relocation) const { return symbols[ELF64_R_SYM(relocation.r_info)]; }
  // Where in its target's section a relocation of the section `from` points.
  int64_t target_offset(const Section& from, const Elf64_Rela& relocation) const;
};

bool is_relocatable(std::string_view bytes);

// Every index in the result is valid. Throws UnusableObject.
Object read_object(std::string_view bytes);

std::string write_object(Object object);

// For the same machine as `model`, with nothing but its tables.
Object empty_object(const Elf64_Ehdr& model);

}  // namespace flakecov
