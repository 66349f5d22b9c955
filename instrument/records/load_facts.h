// An edit that no test runs can still alter how its program is loaded. The last call into a library goes, and the
// linker drops that library with its constructors; or a plug-in gains a symbol that keeps it from ever being unloaded.
#pragma once

#include "support/files.h"
#include "support/text.h"

namespace flakecov {

// What the loader is told about a program or library, as phrases. There is always at least one.
Words load_facts(const fs::path& program, bool is_library);

// They decide what a program that links with the library exports, and whether it links at all.
std::string hash_undefined_symbols(const fs::path& library);

}  // namespace flakecov
