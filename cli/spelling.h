#pragma once

#include "support/text.h"

namespace flakecov {

// The known word that needs the fewest edits to become `word`.
std::string nearest_word(std::string_view word, const Words& known);

}  // namespace flakecov
