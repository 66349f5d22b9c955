#pragma once

#include <pugixml.hpp>

#include "support/files.h"

namespace flakecov {

// Reads no other file and expands no entity. Refuses a document past the limits of size and nesting.
pugi::xml_document read_xml_file(const fs::path& path);

}  // namespace flakecov
