#pragma once

#include <string>
#include <string_view>

namespace flakecov {

// Valid UTF-8 that XML accepts and a terminal does not obey. Colour codes go, CRLF becomes LF, and other control bytes
// and invalid bytes are spelt as \xNN. Tabs and line feeds stay.
std::string printable(std::string_view text);

// As printable(), with line feeds spelt as \n.
std::string printable_line(std::string_view text);

// At most `limit` characters of valid UTF-8, ending in "..." if some were cut.
std::string shortened(std::string_view text, size_t limit);

// "1 test", "2 tests".
std::string counted(size_t count, std::string_view noun, std::string_view irregular_plural = {});

}  // namespace flakecov
