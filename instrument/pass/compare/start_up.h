// What acts in a program without being referred to: initialisers, finalisers, and data in named sections.
#pragma once

#include "instrument/pass/compare/pairing.h"

namespace flakecov {

struct StartUpItem {
  const llvm::GlobalValue* symbol = nullptr;
  std::string identity;  // the same on both sides: when it runs, and what it initialises
  bool registers_test = false;
  bool sets_suite = false;
  // Clang initialises inline variables apart, and GCC amid the others. So they are placed by where they are defined.
  bool is_inline = false;
  size_t definition = 0;  // its initialiser's place in the module, from 1; 0 for a template's variable or another item
  size_t index = 0;       // among the items
  // Set if it does nothing but build this variable out of the standard library's strings and containers.
  const llvm::GlobalVariable* only_builds = nullptr;
  const llvm::Instruction* located = nullptr;  // one of its instructions that has a place in the source
};

// For two initialisers of one side.
bool is_defined_before(const StartUpItem& one, const StartUpItem& other);

// In the order in which they run.
std::vector<StartUpItem> start_up_items(const Side& side, Pairing& pairing);

}  // namespace flakecov
