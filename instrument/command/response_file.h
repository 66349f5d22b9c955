#pragma once

#include "support/text.h"

namespace flakecov {

// Puts the words of each @file in its place, nested ones too. One that cannot be read is left for the compiler.
Words expand_response_files(const Words& words);

// Text that GCC and Clang read back as these words.
std::string response_file_text(const Words& words);

}  // namespace flakecov
