// What the name of a file says about who uses it.
#pragma once

#include "support/files.h"

namespace flakecov {

// Prose and pictures, which act on nothing that does not open them.
bool is_document(const fs::path& path);
bool is_code_or_document(const fs::path& path);

// Also what a Makefile is made from.
bool is_makefile(const fs::path& path);

// Build files, CI definitions and settings, which act on tests without being opened by them. `path` is relative to the
// repository's root.
bool is_configuration(const fs::path& path);

}  // namespace flakecov
