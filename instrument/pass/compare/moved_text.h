#pragma once

#include <llvm/IR/Constants.h>

#include "instrument/pass/side.h"

namespace flakecov {

// From best to worst.
enum class Match {
  same,
  moved,     // a line number or a file name that followed its code
  respaced,  // a string that differs in white space only
  different,
};

// Tells the constants that differ only because code has moved from those that were changed.
class MovedText {
 public:
  MovedText(const Side& base, const Side& head, const BaseFiles& view) : base_(base), head_(head), view_(view) {}

  // The instructions that use the numbers are null for numbers in static data.
  Match numbers(int64_t base, int64_t head, const llvm::Instruction* base_user, const llvm::Instruction* head_user);
  Match strings(llvm::StringRef base, llvm::StringRef head) const;

  // Empty if the instruction has no location.
  Place place_of(const llvm::Instruction* instruction);

 private:
  const Side& base_;
  const Side& head_;
  const BaseFiles& view_;
  llvm::DenseMap<const llvm::DIFile*, std::string> files_;
};

}  // namespace flakecov
