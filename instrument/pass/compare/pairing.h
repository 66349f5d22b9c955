// Pairs each symbol of the head with the one that plays its part at the base, and finds where the two differ. Symbols
// that other units can see are paired by name. The rest are paired where matching code refers to them, so it does not
// matter that the numbers in generated names (lambdas, __COUNTER__) have shifted.
#pragma once

#include <deque>

#include "instrument/pass/compare/moved_text.h"
#include "instrument/pass/compare/shapes.h"

namespace flakecov {

// A point on the paths that both sides of a function take alike. One that has just passed a site needs no predecessors.
struct PathNode {
  int site = no_site;       // the most selective site that was passed: one from before the path joined others
  int last_site = no_site;  // the last one that was passed
  std::vector<int> predecessors;
};
inline constexpr int entry_node = 0;

struct Point {
  int node = entry_node;
  const llvm::Instruction* base = nullptr;  // both null in data, and for the symbol as a whole
  const llvm::Instruction* head = nullptr;
  int statement = no_site;  // the site of the statement that it is part of
};

struct Difference {
  Point point;
  bool moved_only = false;
};

struct SymbolPair;

struct Reference {
  SymbolPair* user;
  Point point;
};

struct SymbolPair {
  const llvm::GlobalValue* base;
  const llvm::GlobalValue* head;
  bool binding_differs = false;     // references may now lead elsewhere
  bool reports_moved_text = false;  // in an assertion, which is no difference
  std::vector<Difference> differences;
  std::vector<PathNode> paths{PathNode{}};
  std::vector<Reference> references;  // from code and data that is the same on both sides
};

class Pairing {
 public:
  Pairing(const Side& base, const Side& head, const BaseFiles& view);

  SymbolPair& pair(const llvm::GlobalValue& base, const llvm::GlobalValue& head);
  // Compares all pairs, and those that they lead to.
  void compare_all();

  std::deque<SymbolPair>& pairs() { return pairs_; }
  SymbolPair* pair_of(const llvm::GlobalValue* head) const { return by_head_.lookup(head); }

  // The name without the numbers that shift.
  std::string stable_name(const llvm::GlobalValue& symbol) const;

  Match constants(const llvm::Constant* base, const llvm::Constant* head, const Reference& from);
  Shapes& shapes() { return shapes_; }
  MovedText& moved_text() { return moved_text_; }

 private:
  bool has_generated_name(const llvm::GlobalValue& symbol) const;
  Match symbols(const llvm::GlobalValue& base, const llvm::GlobalValue& head, const Reference& from);
  void compare(SymbolPair& pair);

  const Side& base_;
  const Side& head_;
  Shapes shapes_;
  MovedText moved_text_;
  std::deque<SymbolPair> pairs_;
  size_t compared_ = 0;
  llvm::DenseMap<std::pair<const llvm::GlobalValue*, const llvm::GlobalValue*>, SymbolPair*> by_both_;
  llvm::DenseMap<const llvm::GlobalValue*, SymbolPair*> by_base_;
  llvm::DenseMap<const llvm::GlobalValue*, SymbolPair*> by_head_;
};

}  // namespace flakecov
