// Tells whether a source that is compiled with modules enabled makes any use of them.
#pragma once

#include "instrument/command/compiler_command.h"

namespace flakecov {

// Whether preprocessed text declares or imports a module. In doubt, it does.
bool mentions_module(std::string_view text);

// Runs the command's own preprocessor. True if that fails.
bool scan_for_modules(const CompilerCommand& command, const Unit& unit);

}  // namespace flakecov
