#pragma once

#include "support/text.h"

namespace flakecov {

// The prerequisites of the first rule, unescaped.
Words depfile_inputs(std::string_view text);

// The same depfile with no mention of the file called `name`, which must need no escaping.
std::string depfile_without(std::string text, std::string_view name);

}  // namespace flakecov
