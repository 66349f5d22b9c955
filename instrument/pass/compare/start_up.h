// What acts in a program without being referred to: initialisers, finalisers, and data in named sections.
#pragma once

#include "instrument/pass/compare/pairing.h"

namespace flakecov {

struct StartUpItem {
  const llvm::GlobalValue* symbol = nullptr;
  std::string identity;  // the same on both sides: when it runs, and what it initialises
  bool registers_test = false;
  // Set if it does nothing but build this variable out of the standard library's strings and containers.
  const llvm::GlobalVariable* only_builds = nullptr;
  const llvm::Instruction* located = nullptr;  // one of its instructions that has a place in the source
};

// In the order in which they run.
std::vector<StartUpItem> start_up_items(const Side& side, Pairing& pairing);

}  // namespace flakecov
