#pragma once

#include "instrument/pass/side.h"

namespace flakecov {

std::set<std::string> identifiers_in(llvm::StringRef text);

using EditedNames = std::map<std::string, Place>;

// The macros and the declared names that stand on edited lines outside any function.
EditedNames edited_names(const Side& head, const BaseFiles& view);

}  // namespace flakecov
