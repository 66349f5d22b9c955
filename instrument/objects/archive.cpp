#include "instrument/objects/archive.h"

#include <ar.h>

#include "instrument/objects/elf_handle.h"
#include "instrument/objects/object.h"

namespace flakecov {
namespace {

bool is_symbol_index(const ArchiveMember& member) { return member.name == "/" || member.name == "/SYM64/"; }

std::vector<ArchiveMember> members_with_tables(std::string_view archive) {
  std::vector<ArchiveMember> members;
  const ElfHandle elf = open_elf(archive);
  for (Elf_Cmd next = ELF_C_READ_MMAP; next != ELF_C_NULL && elf_kind(elf.get()) == ELF_K_AR;) {
    const ElfHandle member(elf_begin(-1, next, elf.get()), elf_end);
    const Elf_Arhdr* header = member != nullptr ? elf_getarhdr(member.get()) : nullptr;
    if (header == nullptr) break;
    members.push_back({header->ar_name, archive.substr(elf_getbase(member.get()), header->ar_size)});
    next = elf_next(member.get());
  }
  return members;
}

// The index holds a count, and then for each symbol the offset of its member's header, all big-endian.
std::string moved_index(const ArchiveMember& index, const std::map<size_t, size_t>& new_offsets) {
  const size_t width = index.name == "/" ? 4 : 8;
  std::string bytes(index.bytes);
  const auto number_at = [&](size_t position) {
    if ((position + 1) * width > bytes.size()) throw UnusableObject("its archive's index is cut short");
    size_t number = 0;
    for (const char byte : bytes.substr(position * width, width)) number = number << 8 | static_cast<uint8_t>(byte);
    return number;
  };
  for (size_t position = 1; position <= number_at(0); ++position) {
    const auto moved = new_offsets.find(number_at(position));
    if (moved == new_offsets.end()) throw UnusableObject("its archive's index names no member");
    size_t offset = moved->second;
    for (size_t byte = width; byte-- > 0; offset >>= 8) bytes[position * width + byte] = static_cast<char>(offset);
    if (offset != 0) throw UnusableObject("its archive is too large");
  }
  return bytes;
}

}  // namespace

std::vector<ArchiveMember> read_archive(std::string_view archive) {
  std::vector<ArchiveMember> members = members_with_tables(archive);
  std::erase_if(members, [](const ArchiveMember& member) { return is_symbol_index(member) || member.name == "//"; });
  return members;
}

std::string replace_members(std::string_view archive, const std::map<size_t, std::string>& contents) {
  const std::vector<ArchiveMember> members = members_with_tables(archive);
  std::string written = ARMAG;
  std::map<size_t, size_t> new_offsets;
  for (const ArchiveMember& member : members) {
    const size_t start = member.bytes.data() - archive.data();
    const auto replaced = contents.find(start);
    const std::string_view bytes = replaced != contents.end() ? replaced->second : member.bytes;
    std::string header(archive.substr(start - sizeof(ar_hdr), sizeof(ar_hdr)));
    std::string size = std::to_string(bytes.size());
    size.resize(sizeof(ar_hdr::ar_size), ' ');
    new_offsets[start - sizeof(ar_hdr)] = written.size();
    written.append(header.replace(offsetof(ar_hdr, ar_size), size.size(), size)).append(bytes);
    if (written.size() % 2 != 0) written += '\n';
  }
  if (!members.empty() && is_symbol_index(members.front())) {
    written.replace(SARMAG + sizeof(ar_hdr), members.front().bytes.size(), moved_index(members.front(), new_offsets));
  }
  return written;
}

}  // namespace flakecov
