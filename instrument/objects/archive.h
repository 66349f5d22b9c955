#pragma once

#include <map>
#include <string>
#include <vector>

namespace flakecov {

struct ArchiveMember {
  std::string name;
  std::string_view bytes;  // a part of the archive's
};

// None if the bytes are no archive, or a thin one.
std::vector<ArchiveMember> read_archive(std::string_view archive);

// With other contents for the members whose bytes start at these offsets. They must define the same symbols.
std::string replace_members(std::string_view archive, const std::map<size_t, std::string>& contents);

}  // namespace flakecov
