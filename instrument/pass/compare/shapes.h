// Comparisons of types, attributes and operations. The two sides live in different LLVM contexts, and names of types
// say nothing about behaviour, so all of this goes by structure.
#pragma once

#include <llvm/IR/Instructions.h>

#include "instrument/pass/side.h"

namespace flakecov {

class Shapes {
 public:
  Shapes(const llvm::Module& base, const llvm::Module& head)
      : base_(base.getDataLayout()), head_(head.getDataLayout()) {}

  static bool same_type(const llvm::Type* base, const llvm::Type* head);
  bool same_size(llvm::Type* base, llvm::Type* head) const;
  bool same_attributes(llvm::AttributeList base, llvm::AttributeList head);

  // All but the operands and the successors.
  bool same_operation(const llvm::Instruction& base, const llvm::Instruction& head);

  // How the linker treats it: linkage, visibility, section, thread-locality.
  static bool same_binding(const llvm::GlobalValue& base, const llvm::GlobalValue& head);

  const llvm::DataLayout& base_layout() const { return base_; }
  const llvm::DataLayout& head_layout() const { return head_; }

 private:
  const std::string& describe(llvm::AttributeList attributes, const llvm::DataLayout& layout);
  bool same_call(const llvm::CallBase& base, const llvm::CallBase& head);

  const llvm::DataLayout& base_;
  const llvm::DataLayout& head_;
  std::map<const void*, std::string> descriptions_;
};

// The site that an instruction marks, or no_site.
int site_marked_by(const llvm::Instruction& instruction);

// A pointer as a start and a constant number of bytes.
std::pair<const llvm::Value*, int64_t> split_address(const llvm::Value* pointer, const llvm::DataLayout& layout);

}  // namespace flakecov
