#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "instrument/objects/elf_handle.h"
#include "instrument/objects/object.h"
#include "support/files.h"

namespace flakecov {
namespace {

template <class Entry>
std::string bytes_of(const std::vector<Entry>& entries) {
  return entries.empty() ? ""
                         : std::string(reinterpret_cast<const char*>(entries.data()), entries.size() * sizeof(Entry));
}

size_t find_section(const Object& object, Elf64_Word type) {
  const auto has_type = [&](const Section& section) { return section.header.sh_type == type; };
  return std::ranges::find_if(object.sections, has_type) - object.sections.begin();
}

Elf64_Word add_name(Section& table, const std::string& name) {
  const size_t offset = table.bytes.size();
  table.bytes.append(name).push_back('\0');
  return offset;
}

// Returns each symbol's new index.
std::vector<Elf64_Word> write_symbols(Object& object, size_t table) {
  std::vector<size_t> order;
  for (const bool local : {true, false}) {
    object.sections[table].header.sh_info = order.size();
    for (size_t index = 0; index < object.symbols.size(); ++index) {
      if (object.symbols[index].is_local() == local) order.push_back(index);
    }
  }
  std::vector<Elf64_Word> new_indexes(order.size());
  std::vector<Elf64_Sym> entries;
  std::vector<Elf64_Word> large_indexes;
  for (const size_t index : order) {
    const Symbol& symbol = object.symbols[index];
    new_indexes[index] = entries.size();
    Elf64_Sym& entry = entries.emplace_back(symbol.entry);
    entry.st_name =
        symbol.name.empty() ? 0 : add_name(object.sections[object.sections[table].header.sh_link], symbol.name);
    if (symbol.section != 0) entry.st_shndx = symbol.section < SHN_LORESERVE ? symbol.section : SHN_XINDEX;
    large_indexes.push_back(entry.st_shndx == SHN_XINDEX ? symbol.section : 0);
  }
  object.sections[table].bytes = bytes_of(entries);
  if (const size_t large = find_section(object, SHT_SYMTAB_SHNDX); large < object.sections.size()) {
    object.sections[large].bytes = bytes_of(large_indexes);
  }
  return new_indexes;
}

size_t add_relocation_table(Object& object, size_t target, size_t symbols) {
  const size_t group = object.sections[target].group;
  const auto index = static_cast<Elf64_Word>(object.sections.size());
  const Elf64_Shdr header{.sh_type = SHT_RELA,
                          .sh_flags = Elf64_Xword{SHF_INFO_LINK} | (group != 0 ? SHF_GROUP : 0),
                          .sh_link = static_cast<Elf64_Word>(symbols),
                          .sh_info = static_cast<Elf64_Word>(target),
                          .sh_addralign = 8,
                          .sh_entsize = sizeof(Elf64_Rela)};
  object.sections.push_back({".rela" + object.sections[target].name, header});
  if (group != 0) object.sections[group].bytes += bytes_of(std::vector{index});
  return index;
}

void write_uses_of_symbols(Object& object, size_t symbols, const std::vector<Elf64_Word>& new_indexes) {
  constexpr Elf64_Word significant_addresses = 0x6fff4c03;
  constexpr Elf64_Word call_graph = 0x6fff4c09;
  std::map<size_t, size_t> tables;
  for (size_t index = 0; index < object.sections.size(); ++index) {
    Elf64_Shdr& header = object.sections[index].header;
    if (header.sh_type == SHT_RELA) tables[header.sh_info] = index;
    if (header.sh_type == SHT_GROUP) header.sh_info = new_indexes[header.sh_info];
    // These hints of Clang's count symbols. Without them, a linker takes every address as significant.
    if (header.sh_type == significant_addresses || header.sh_type == call_graph || header.sh_type == SHT_REL) {
      header = {.sh_type = SHT_PROGBITS, .sh_flags = SHF_EXCLUDE, .sh_addralign = 1};
      object.sections[index].bytes.clear();
    }
  }
  for (size_t index = 0; index < object.sections.size(); ++index) {
    std::vector<Elf64_Rela> relocations = std::move(object.sections[index].relocations);
    if (relocations.empty()) continue;
    for (Elf64_Rela& relocation : relocations) {
      relocation.r_info = ELF64_R_INFO(new_indexes[ELF64_R_SYM(relocation.r_info)], ELF64_R_TYPE(relocation.r_info));
    }
    const size_t table = tables.contains(index) ? tables[index] : add_relocation_table(object, index, symbols);
    object.sections[table].bytes = bytes_of(relocations);
  }
}

bool lay_out(Object& object, Elf* elf) {
  Elf64_Ehdr* file = elf64_newehdr(elf);
  if (file == nullptr) return false;
  *file = object.header;
  for (size_t index = 1; index < object.sections.size(); ++index) {
    Section& section = object.sections[index];
    Elf_Scn* written = elf_newscn(elf);
    Elf_Data* data = elf_newdata(written);
    if (data == nullptr) return false;
    *elf64_getshdr(written) = section.header;
    data->d_buf = section.bytes.data();
    data->d_size = section.header.sh_type == SHT_NOBITS ? section.header.sh_size : section.bytes.size();
    data->d_align = std::max<size_t>(section.header.sh_addralign, 1);
  }
  const bool is_large = object.section_names >= SHN_LORESERVE;
  file->e_shstrndx = is_large ? SHN_XINDEX : object.section_names;
  if (is_large) elf64_getshdr(elf_getscn(elf, 0))->sh_link = object.section_names;
  elf_flagelf(elf, ELF_C_SET, ELF_F_PERMISSIVE);
  constexpr int64_t largest_object = int64_t{1} << 32;
  return elf_update(elf, ELF_C_NULL) < largest_object && elf_update(elf, ELF_C_WRITE) >= 0;
}

}  // namespace

std::string write_object(Object object) {
  const size_t symbols = find_section(object, SHT_SYMTAB);
  if (symbols == object.sections.size()) throw UnusableObject("it has no symbols");
  for (const size_t names : {object.section_names, size_t{object.sections[symbols].header.sh_link}}) {
    object.sections[names].bytes.assign(1, '\0');
  }
  write_uses_of_symbols(object, symbols, write_symbols(object, symbols));
  for (Section& section : object.sections) {
    section.header.sh_name = add_name(object.sections[object.section_names], section.name);
  }

  elf_version(EV_CURRENT);
  const int file = memfd_create("object", MFD_CLOEXEC);
  const bool is_written = lay_out(object, ElfHandle(elf_begin(file, ELF_C_WRITE, nullptr), elf_end).get());
  const auto bytes = is_written ? try_read_file("/proc/self/fd/" + std::to_string(file)) : std::nullopt;
  close(file);
  if (!bytes) throw UnusableObject(std::string("it cannot be written: ") + elf_errmsg(-1));
  return *bytes;
}

Object empty_object(const Elf64_Ehdr& model) {
  const Elf64_Shdr names{.sh_type = SHT_STRTAB, .sh_addralign = 1};
  const Elf64_Shdr symbols{.sh_type = SHT_SYMTAB, .sh_link = 1, .sh_addralign = 8, .sh_entsize = sizeof(Elf64_Sym)};
  // Without this note, linkers would make the stack executable.
  const Section stack_note{".note.GNU-stack", {.sh_type = SHT_PROGBITS, .sh_addralign = 1}};
  return {model, {{}, {".strtab", names}, {".symtab", symbols}, stack_note}, {{}}, 1};
}

}  // namespace flakecov
