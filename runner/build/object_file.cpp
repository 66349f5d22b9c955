#include "runner/build/object_file.h"

#include <gelf.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "instrument/objects/archive.h"
#include "instrument/objects/elf_handle.h"
#include "support/hash.h"
#include "support/text.h"

namespace flakecov {

class ElfReader {
 public:
  // Returns false if the symbols are not all in an ELF symbol table.
  static bool read(Elf* elf, SymbolTable& table) {
    size_t names = 0;
    if (elf_kind(elf) != ELF_K_ELF || elf_getshdrstrndx(elf, &names) != 0) return false;
    bool is_whole = true;
    for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
      GElf_Shdr header{};
      const char* found = gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
      const std::string_view name = found != nullptr ? found : "";
      is_whole &= !name.starts_with(".gnu.lto_");
      table.may_act_alone_ |= header.sh_type == SHT_INIT_ARRAY || header.sh_type == SHT_FINI_ARRAY ||
                              header.sh_type == SHT_PREINIT_ARRAY || name.starts_with(".ctors") ||
                              ((header.sh_flags & SHF_ALLOC) != 0 && !is_usual_section(name));
      if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) read_symbols(elf, section, header, table);
    }
    return is_whole;
  }

 private:
  static bool is_usual_section(std::string_view name) {
    constexpr std::array usual{".text",  ".data",     ".rodata",     ".bss",  ".tbss",
                               ".tdata", ".eh_frame", ".gcc_except", ".note", "flakecov_windows"};
    return std::ranges::any_of(usual, [&](const char* start) { return name.starts_with(start); });
  }

  static void read_symbols(Elf* elf, Elf_Scn* section, const GElf_Shdr& header, SymbolTable& table) {
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int i = static_cast<int>(header.sh_info); gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name == nullptr) continue;
      if (symbol.st_shndx == SHN_UNDEF) {
        table.needed_.insert(name);
        if (GELF_ST_BIND(symbol.st_info) == STB_WEAK) table.weakly_needed_.insert(name);
        continue;
      }
      table.defined_.insert(name);
      GElf_Shdr home{};
      const bool is_merged =
          gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) != nullptr && (home.sh_flags & SHF_GROUP) != 0;
      if (!is_merged && !std::string_view(name).starts_with("__flakecov")) table.sole_.insert(name);
    }
  }
};

SymbolTable::SymbolTable(const fs::path& path) {
  const std::string bytes = try_read_file(path).value_or("");
  const ElfHandle elf = open_elf(bytes);
  if (elf_kind(elf.get()) == ELF_K_AR) {
    for (const ArchiveMember& member : read_archive(bytes)) ElfReader::read(open_elf(member.bytes).get(), *this);
  } else if (!ElfReader::read(elf.get(), *this) && is_binary_product(path)) {
    may_act_alone_ = true;
    compiler_code_ = bytes;
  }
}

bool SymbolTable::may_hold(const std::string& name) const { return contains(compiler_code_, name); }

std::multimap<std::string, std::string> archive_members(const fs::path& path) {
  const std::string bytes = try_read_file(path).value_or("");
  std::multimap<std::string, std::string> members;
  for (const ArchiveMember& member : read_archive(bytes)) members.emplace(member.name, hash_text(member.bytes));
  return members;
}

std::string without_version(const std::string& path) {
  const size_t at = path.find(".so.", path.rfind('/') + 1);
  return at == std::string::npos ? path : path.substr(0, at + 3);
}

bool is_binary_product(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  std::array<char, 7> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  const std::string_view magic(start.data(), start.size());
  return magic.starts_with("\177ELF") || magic == "!<arch>" || magic == "!<thin>" || magic.starts_with("BC\xC0\xDE") ||
         magic.starts_with("gpch") || magic.starts_with("CPCH");
}

}  // namespace flakecov
