#include "instrument/records/load_facts.h"

#include <gelf.h>

#include <algorithm>
#include <set>

#include "instrument/objects/elf_handle.h"
#include "support/hash.h"

namespace flakecov {
namespace {

void add_dynamic_entries(Elf* elf, Elf_Data* entries, size_t names, Words& facts) {
  GElf_Dyn entry{};
  for (int index = 0; gelf_getdyn(entries, index, &entry) != nullptr; ++index) {
    const char* needed = entry.d_tag == DT_NEEDED ? elf_strptr(elf, names, entry.d_un.d_val) : nullptr;
    const std::string name = needed != nullptr ? needed : "";
    if (!name.empty()) facts.push_back("needs " + name.substr(0, name.find(".so")));
    if (entry.d_tag == DT_FLAGS && (entry.d_un.d_val & DF_STATIC_TLS) != 0) facts.emplace_back("needs static TLS");
  }
}

bool has_unique_symbol(Elf_Data* symbols) {
  GElf_Sym symbol{};
  for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
    if (GELF_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE) return true;
  }
  return false;
}

}  // namespace

Words load_facts(const fs::path& program, bool is_library) {
  const ElfHandle elf = map_elf(program.c_str());
  Words facts{"is linked"};
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type == SHT_DYNAMIC)
      add_dynamic_entries(elf.get(), elf_getdata(section, nullptr), header.sh_link, facts);
    if (header.sh_type == SHT_DYNSYM && is_library && has_unique_symbol(elf_getdata(section, nullptr)))
      facts.emplace_back("stays loaded for good");
  }
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(elf.get(), index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_GNU_STACK && (segment.p_flags & PF_X) != 0)
      facts.emplace_back("needs an executable stack");
  }
  // The compiler's own libraries come and go with the first and last use of a feature, and act only when called.
  std::erase_if(facts, [](const std::string& fact) {
    return starts_with_any(fact, {"needs libstdc++", "needs libc++", "needs libgcc_s", "needs ld-linux"}) ||
           fact == "needs libc";
  });
  return facts;
}

std::string hash_undefined_symbols(const fs::path& library) {
  const ElfHandle elf = map_elf(library.c_str());
  std::set<std::string> names;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
    GElf_Sym symbol{};
    for (int index = 0; gelf_getsym(elf_getdata(section, nullptr), index, &symbol) != nullptr; ++index) {
      const char* name = symbol.st_shndx == SHN_UNDEF ? elf_strptr(elf.get(), header.sh_link, symbol.st_name) : nullptr;
      if (name != nullptr) names.insert(name);
    }
  }
  return hash_text(join({names.begin(), names.end()}, " "));
}

}  // namespace flakecov
