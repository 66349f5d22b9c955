#include "instrument/records/section_hashes.h"

#include <gelf.h>

#include <algorithm>

#include "instrument/objects/elf_handle.h"
#include "support/hash.h"

namespace flakecov {
namespace {

bool follows_from_code(std::string_view section) {
  return section == ".symtab" || section == ".strtab" || section == ".shstrtab" || section == ".gnu_debuglink" ||
         section.starts_with(".debug_");
}

}  // namespace

SectionHashes section_hashes(const fs::path& program) {
  const ElfHandle elf = map_elf(program.c_str());
  size_t size = 0;
  const char* start = elf_rawfile(elf.get(), &size);
  GElf_Ehdr file{};
  size_t names = 0;
  if (start == nullptr || gelf_getehdr(elf.get(), &file) == nullptr || elf_getshdrstrndx(elf.get(), &names) != 0) {
    return {{"all", hash_file(program)}};
  }
  const auto bytes = [&](size_t offset, size_t count) {
    return std::string_view(start, size).substr(std::min(offset, size), count);
  };
  SectionHashes hashes;
  size_t end = file.e_shoff + size_t{file.e_shnum} * file.e_shentsize;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    const char* name =
        gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf.get(), names, header.sh_name) : nullptr;
    if (name == nullptr || header.sh_type == SHT_NOBITS) continue;
    hashes[name] += follows_from_code(name) ? "" : hash_text(bytes(header.sh_offset, header.sh_size));
    end = std::max<size_t>(end, header.sh_offset + header.sh_size);
  }
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(elf.get(), index, &segment) != nullptr; ++index) {
    hashes["segments"] += std::to_string(segment.p_type) + ":" + std::to_string(segment.p_flags) + " ";
  }
  hashes["trailer"] = hash_text(bytes(end, size));
  return hashes;
}

std::string describe_edits(const SectionHashes& linked, const SectionHashes& now) {
  std::string edits;
  for (const auto& [name, hash] : now) {
    if (!linked.contains(name) || linked.at(name) != hash) edits += name + " " + hash + "\n";
  }
  for (const auto& [name, hash] : linked) {
    if (!now.contains(name)) edits += name + " removed\n";
  }
  return edits.empty() ? "" : hash_text(edits);
}

}  // namespace flakecov
