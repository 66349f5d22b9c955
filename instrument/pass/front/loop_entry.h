#pragma once

#include <clang/AST/ASTContext.h>

#include <optional>
#include <string>

namespace flakecov {

// A probe inside a loop stops it from being vectorised. Where the loop's header has no side effects, it can be asked
// beforehand whether the body will run, and the probe can move out with nothing lost. This gives that question as code
// that ends in `if (...)`, such as "int i = 0; if (i < n)".
std::optional<std::string> loop_entry_check(const clang::Stmt& loop, const clang::ASTContext& context);

// Whether control can leave the statement other than at its end, or enter it other than at its start.
bool has_jump(const clang::Stmt* statement);
bool has_label(const clang::Stmt* statement);

}  // namespace flakecov
