#include <gelf.h>

#include <cstring>

#include "instrument/objects/elf_handle.h"
#include "instrument/objects/object.h"

namespace flakecov {
namespace {

void require(bool condition, const char* fault = "it is damaged") {
  if (!condition) throw UnusableObject(fault);
}

template <class Entry>
std::vector<Entry> take_entries(Section& table) {
  std::vector<Entry> entries(table.bytes.size() / sizeof(Entry));
  if (!entries.empty()) std::memcpy(entries.data(), table.bytes.data(), entries.size() * sizeof(Entry));
  table.bytes = {};
  return entries;
}

std::string name_in(const Object& object, size_t table, size_t offset) {
  require(table < object.sections.size() && object.sections[table].header.sh_type == SHT_STRTAB &&
          offset < object.sections[table].bytes.size());
  return object.sections[table].bytes.c_str() + offset;
}

void read_sections(std::string_view bytes, Object& object) {
  const ElfHandle elf = open_elf(bytes);
  size_t count = 0;
  require(gelf_getehdr(elf.get(), &object.header) != nullptr && object.header.e_type == ET_REL, "it is no ELF object");
  require(object.header.e_ident[EI_CLASS] == ELFCLASS64 && object.header.e_ident[EI_DATA] == ELFDATA2LSB &&
              (object.header.e_machine == EM_X86_64 || object.header.e_machine == EM_AARCH64),
          "it is neither for x86-64 nor for AArch64");
  require(elf_getshdrnum(elf.get(), &count) == 0 && count > 0 &&
          elf_getshdrstrndx(elf.get(), &object.section_names) == 0);
  object.sections.resize(count);
  size_t total = 0;
  for (size_t index = 1; index < count; ++index) {
    Elf64_Shdr& header = object.sections[index].header;
    require(gelf_getshdr(elf_getscn(elf.get(), index), &header) != nullptr);
    if (header.sh_type == SHT_NOBITS) continue;
    require(header.sh_offset <= bytes.size() && header.sh_size <= bytes.size() - header.sh_offset &&
            (total += header.sh_size) <= bytes.size());
    object.sections[index].bytes = bytes.substr(header.sh_offset, header.sh_size);
  }
  for (Section& section : object.sections) {
    section.name = name_in(object, object.section_names, section.header.sh_name);
    require(!section.name.starts_with(".gnu.lto_") && section.name != ".llvm.lto", "its code is made at the link");
  }
}

void read_symbols(Object& object) {
  std::vector<Elf64_Word> large_indexes;
  for (Section& section : object.sections) {
    if (section.header.sh_type == SHT_SYMTAB_SHNDX) large_indexes = take_entries<Elf64_Word>(section);
  }
  for (Section& table : object.sections) {
    if (table.header.sh_type != SHT_SYMTAB) continue;
    require(object.symbols.empty());
    for (const Elf64_Sym& entry : take_entries<Elf64_Sym>(table)) {
      Symbol symbol{name_in(object, table.header.sh_link, entry.st_name), entry};
      if (entry.st_shndx == SHN_XINDEX) {
        require(object.symbols.size() < large_indexes.size());
        symbol.section = large_indexes[object.symbols.size()];
      } else if (entry.st_shndx < SHN_LORESERVE) {
        symbol.section = entry.st_shndx;
      }
      require(symbol.section < object.sections.size());
      object.symbols.push_back(std::move(symbol));
    }
    require(!object.symbols.empty());
  }
}

void read_group(Object& object, size_t index) {
  Section group = object.sections[index];
  require(group.header.sh_info < object.symbols.size());
  const std::vector<Elf64_Word> words = take_entries<Elf64_Word>(group);
  for (size_t i = 1; i < words.size(); ++i) {  // the first holds flags
    require(words[i] < object.sections.size());
    object.sections[words[i]].group = index;
  }
}

void read_relocations(Object& object, Section& table) {
  constexpr Elf64_Word compact_relocations = 0x40000014;
  const Elf64_Word type = table.header.sh_type;
  if (type != SHT_RELA && type != SHT_REL && type != compact_relocations) return;
  require(table.header.sh_info < object.sections.size());
  Section& section = object.sections[table.header.sh_info];
  // Clang lists the edges of its call graph as relocations without addends, in a section that no program holds.
  require(type == SHT_RELA || (type == SHT_REL && section.has_flag(SHF_EXCLUDE)), "its relocations have another form");
  if (type == SHT_REL) return;
  require(section.relocations.empty());
  section.relocations = take_entries<Elf64_Rela>(table);
  for (const Elf64_Rela& relocation : section.relocations) {
    require(ELF64_R_SYM(relocation.r_info) < object.symbols.size());
  }
}

}  // namespace

bool is_relocatable(std::string_view bytes) {
  GElf_Ehdr header{};
  return gelf_getehdr(open_elf(bytes).get(), &header) != nullptr && header.e_type == ET_REL;
}

Object read_object(std::string_view bytes) {
  Object object;
  read_sections(bytes, object);
  read_symbols(object);
  for (size_t index = 0; index < object.sections.size(); ++index) {
    if (object.sections[index].header.sh_type == SHT_GROUP) read_group(object, index);
    read_relocations(object, object.sections[index]);
  }
  return object;
}

int64_t Object::target_offset(const Section& from, const Elf64_Rela& relocation) const {
  const unsigned type = ELF64_R_TYPE(relocation.r_info);
  // An x86 instruction counts from its own end, which is the end of the field unless an immediate follows.
  const bool counts_from_end = header.e_machine == EM_X86_64 && from.has_flag(SHF_EXECINSTR) &&
                               (type == R_X86_64_PC32 || type == R_X86_64_PLT32);
  return static_cast<int64_t>(target_of(relocation).entry.st_value + relocation.r_addend + (counts_from_end ? 4 : 0));
}

}  // namespace flakecov
