#pragma once

#include "instrument/pass/screen/declarations.h"

namespace flakecov {

enum class Scope { c_file, cxx_namespace, cxx_class };

// If the declaration can have no effect until one of the names that it introduces is written, those names: a prototype,
// an inline function, a plain constant, an alias, or a whole class.
std::optional<std::vector<llvm::StringRef>> names_if_inert(Declaration declaration, Scope scope);

// `friend class Name;`
bool befriends_class(Declaration member);

// Whether it lets code run or be emitted that nobody names: an explicit instantiation, or a template's static variable,
// whose initialiser runs once anything at all refers to it.
bool acts_unnamed(Declaration declaration);

}  // namespace flakecov
