#include "instrument/objects/section_ties.h"

#include <map>
#include <set>
#include <utility>

namespace flakecov {

bool tie_sections(Object& object, SplitSections split) {
  std::map<std::string_view, std::set<size_t>> by_plain_name;
  for (const Symbol& symbol : object.symbols) {
    const Section& section = object.sections[symbol.section];
    const bool was_split = section.has_flag(SHF_EXECINSTR) ? split.code : split.data;
    if (!was_split || section.header.sh_type != SHT_PROGBITS || section.group != 0 || section.has_flag(SHF_MERGE) ||
        symbol.type() == STT_SECTION || !section.name.ends_with("." + symbol.name)) {
      continue;
    }
    by_plain_name[std::string_view(section.name).substr(0, section.name.size() - symbol.name.size())].insert(
        symbol.section);
  }
  const auto refer = [&](size_t from, size_t to) {
    object.symbols.push_back({"", {.st_info = ELF64_ST_INFO(STB_LOCAL, STT_SECTION)}, to});
    static_assert(R_X86_64_NONE == R_AARCH64_NONE);
    std::vector<Elf64_Rela>& relocations = object.sections[from].relocations;
    relocations.insert(relocations.begin(), {0, ELF64_R_INFO(object.symbols.size() - 1, R_X86_64_NONE), 0});
  };
  bool any = false;
  for (auto& [name, sections] : by_plain_name) {
    std::erase_if(sections, [&](size_t index) { return object.sections[index].bytes.empty(); });
    if (sections.size() < 2) continue;
    size_t previous = *sections.rbegin();
    for (const size_t section : sections) refer(std::exchange(previous, section), section);
    any = true;
  }
  return any;
}

}  // namespace flakecov
