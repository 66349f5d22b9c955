#pragma once

#include "instrument/objects/object.h"

namespace flakecov {

// flakecov has each function compiled into a section of its own, such as .text.main. A linker script that places only
// .text would miss those. This gives such sections the name that the script knows, and returns whether any got one.
bool rename_sections_for(std::string_view script, Object& object);

// Whether that could be needed.
bool names_sections_exactly(std::string_view script);

}  // namespace flakecov
