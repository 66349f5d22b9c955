#pragma once

#include "instrument/objects/object.h"

namespace flakecov {

// For each symbol, a name that the next compile of the unit gives it too. Compilers number their local symbols
// throughout the unit, so that one more static variable would rename all the others.
std::vector<std::string> stable_names(const Object& object);

// The name of the group that a section belongs to; empty if there is none.
std::string group_name(const Object& object, const Section& section);

// For people: demangled, cut short, and in backticks.
std::string readable_name(const std::string& symbol);

}  // namespace flakecov
