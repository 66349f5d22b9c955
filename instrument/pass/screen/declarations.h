// Cuts preprocessed text into declarations by its brackets alone, with no parsing. A cut may be wrong, so whoever reads
// the pieces must reject all that do not have exactly a form that it knows.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <vector>

namespace flakecov {

struct RawToken {
  llvm::StringRef text;  // a pragma is one token
  bool is_name = false;  // an identifier that is no keyword
  bool is_from_system = false;
};

using Declaration = llvm::ArrayRef<RawToken>;

// The text must outlive its tokens. `is_ours` is asked about the file of each line marker.
std::vector<RawToken> raw_tokens(const std::string& preprocessed, llvm::function_ref<bool(llvm::StringRef)> is_ours);

// Namespaces are opened up: their heads and closing braces are pieces of their own.
std::vector<Declaration> declarations_in(llvm::ArrayRef<RawToken> tokens);

// The index past the bracket that closes the one at `open`, or past that token if it is no bracket.
size_t past_brackets(llvm::ArrayRef<RawToken> tokens, size_t open);

size_t hash_of(Declaration declaration);

}  // namespace flakecov
