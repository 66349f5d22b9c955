#include "runner/build/object_file.h"

#include <gelf.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <functional>
#include <memory>

#include "support/hash.h"
#include "support/text.h"

namespace flakecov {
namespace {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

ElfHandle open_elf(std::string& bytes) {
  elf_version(EV_CURRENT);
  return {elf_memory(bytes.data(), bytes.size()), elf_end};
}

void for_each_member(Elf* archive, const std::function<void(const std::string&, Elf*)>& visit) {
  for (Elf_Cmd next = ELF_C_READ_MMAP; next != ELF_C_NULL;) {
    const ElfHandle member(elf_begin(-1, next, archive), elf_end);
    const Elf_Arhdr* header = member != nullptr ? elf_getarhdr(member.get()) : nullptr;
    if (header == nullptr) return;
    visit(header->ar_name, member.get());
    next = elf_next(member.get());
  }
}

}  // namespace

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
  std::string bytes = try_read_file(path).value_or("");
  const ElfHandle elf = open_elf(bytes);
  if (elf_kind(elf.get()) == ELF_K_AR) {
    for_each_member(elf.get(), [&](const std::string& /*name*/, Elf* member) { ElfReader::read(member, *this); });
  } else if (!ElfReader::read(elf.get(), *this) && is_binary_product(path)) {
    may_act_alone_ = true;
    compiler_code_ = bytes;
  }
}

bool SymbolTable::may_hold(const std::string& name) const { return contains(compiler_code_, name); }

std::multimap<std::string, std::string> archive_members(const fs::path& path) {
  std::string bytes = try_read_file(path).value_or("");
  const ElfHandle elf = open_elf(bytes);
  std::multimap<std::string, std::string> members;
  if (elf_kind(elf.get()) != ELF_K_AR) return members;
  for_each_member(elf.get(), [&](const std::string& name, Elf* member) {
    members.emplace(name,
                    hash_text(std::string_view(bytes).substr(elf_getbase(member), elf_getarhdr(member)->ar_size)));
  });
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
