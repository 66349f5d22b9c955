#pragma once

#include "instrument/objects/object.h"

namespace flakecov {

// For each symbol, a name that the next compile of the unit gives it too. Compilers number their local symbols
// throughout the unit, so that one more static variable would rename all the others.
std::vector<std::string> stable_names(const Object& object);

// The name of the group that a section belongs to; empty if there is none.
std::string group_name(const Object& object, const Section& section);

// A name that GCC and Clang both give a function, whatever clones the optimiser makes of it. They name initialisers and
// lambdas differently, so each of those kinds has one name for all.
std::string portable_name(std::string_view symbol);
inline constexpr const char* start_up_name = "start-up";
inline constexpr const char* lambda_name = "a lambda";

// For people: demangled, cut short, and in backticks.
std::string readable_name(const std::string& symbol);

}  // namespace flakecov
