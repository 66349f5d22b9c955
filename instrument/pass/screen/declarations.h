// Cuts preprocessed text into declarations by its brackets alone, with no parsing. A cut may be wrong, so whoever reads
// the pieces must reject all that do not have exactly a form that it knows.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <array>
#include <optional>
#include <vector>

namespace flakecov {

struct RawToken {
  llvm::StringRef text;  // a pragma is one token
  llvm::StringRef file;  // as its line marker spells it
  bool is_name = false;  // an identifier that is no keyword
};

using Declaration = llvm::ArrayRef<RawToken>;

// Of the base, and of the head.
using BothTokens = std::array<std::vector<RawToken>, 2>;
using Spellings = std::initializer_list<llvm::StringRef>;

// The text must outlive its tokens.
std::vector<RawToken> raw_tokens(const std::string& preprocessed);

// Namespaces are opened up: their heads and closing braces are pieces of their own.
std::vector<Declaration> declarations_in(llvm::ArrayRef<RawToken> tokens);

// The index past the bracket that closes the one at `open`, or past that token if it is no bracket.
size_t past_brackets(llvm::ArrayRef<RawToken> tokens, size_t open);

// The first of these outside all brackets, angle brackets too. Attributes are passed over.
size_t find_outside(Declaration tokens, Spellings spellings, size_t at = 0);

bool is_one_of(const RawToken& token, Spellings spellings);
bool holds(Declaration tokens, Spellings spellings);
size_t hash_of(Declaration declaration);

// The index of the brace that opens a class's members.
std::optional<size_t> class_body(Declaration declaration);
// A hash of what stands before and after the members, or 0 for anything but a class.
size_t head_of_class(Declaration declaration);
Declaration members_of(Declaration whole_class);

}  // namespace flakecov
