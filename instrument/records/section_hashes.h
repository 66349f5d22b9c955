// A build may edit a program after its link, with strip, objcopy or patchelf. Probes make the whole file differ from
// the base's, so the edit is told from the rest by hashing each section as the linker left it, and again after the
// build.
#pragma once

#include <map>

#include "support/files.h"

namespace flakecov {

// By name. Symbols and debug information have an empty hash, since they follow from the code. The segments, and what
// trails the last section, count as sections too. A file that is not ELF is one section.
using SectionHashes = std::map<std::string, std::string>;

SectionHashes section_hashes(const fs::path& program);

// Equal for two programs that got the same edit; empty for one that got none.
std::string describe_edits(const SectionHashes& linked, const SectionHashes& now);

}  // namespace flakecov
