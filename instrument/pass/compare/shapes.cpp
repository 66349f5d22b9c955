#include "instrument/pass/compare/shapes.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Operator.h>

namespace flakecov {

using namespace llvm;

namespace {

// These follow from the size of a class, or are inferred from a body, whose own comparison covers them.
bool is_derived(Attribute attribute) {
  return attribute.isStringAttribute()
             ? attribute.getKindAsString() == "min-legal-vector-width"
             : is_contained({Attribute::Dereferenceable, Attribute::DereferenceableOrNull, Attribute::Alignment,
                             Attribute::NoUndef, Attribute::NoUnwind, Attribute::InlineHint, Attribute::MustProgress},
                            attribute.getKindAsEnum());
}

template <class Kind, class Property>
bool agree_on(const Instruction& base, const Instruction& head, Property property) {
  return !isa<Kind>(base) || std::invoke(property, cast<Kind>(base)) == std::invoke(property, cast<Kind>(head));
}

}  // namespace

bool Shapes::same_type(const Type* base, const Type* head) {
  if (base->getTypeID() != head->getTypeID() || base->getPrimitiveSizeInBits() != head->getPrimitiveSizeInBits()) {
    return false;
  }
  if (base->isArrayTy() && base->getArrayNumElements() != head->getArrayNumElements()) return false;
  if (base->isFunctionTy() && base->isFunctionVarArg() != head->isFunctionVarArg()) return false;
  if (base->isStructTy() && cast<StructType>(base)->isPacked() != cast<StructType>(head)->isPacked()) return false;
  return std::ranges::equal(base->subtypes(), head->subtypes(), same_type);
}

bool Shapes::same_size(Type* base, Type* head) const {
  if (!base->isSized() || !head->isSized()) return base->isSized() == head->isSized();
  return base_.getTypeAllocSize(base) == head_.getTypeAllocSize(head);
}

const std::string& Shapes::describe(AttributeList attributes, const DataLayout& layout) {
  const auto [entry, is_new] = descriptions_.try_emplace(attributes.getRawPointer());
  if (!is_new) return entry->second;
  for (const unsigned index : attributes.indexes()) {
    for (const Attribute attribute : attributes.getAttributes(index)) {
      if (is_derived(attribute)) continue;
      entry->second += " " + std::to_string(index) + ":";
      if (!attribute.isTypeAttribute()) {
        entry->second += attribute.getAsString();
      } else {
        entry->second += Attribute::getNameFromAttrKind(attribute.getKindAsEnum());
        if (attribute.hasAttribute(Attribute::ByVal)) {
          entry->second += std::to_string(layout.getTypeAllocSize(attribute.getValueAsType()));
        }
      }
    }
  }
  return entry->second;
}

bool Shapes::same_attributes(AttributeList base, AttributeList head) {
  return describe(base, base_) == describe(head, head_);
}

bool Shapes::same_call(const CallBase& base, const CallBase& head) {
  if (base.getOpcode() != head.getOpcode()) {
    // Clang drops the unwind edge when it has seen that the callee's body cannot throw. If that has changed, so has the
    // body. Anything else that adds or drops the edge is a handler or a clean-up.
    const auto has_body = [](const CallBase& call) {
      return call.getCalledFunction() != nullptr && !call.getCalledFunction()->isDeclaration();
    };
    if (!has_body(base) || !has_body(head) || !(isa<CallInst>(base) ? base : head).doesNotThrow()) return false;
  }
  return base.getCallingConv() == head.getCallingConv() && base.arg_size() == head.arg_size() &&
         same_type(base.getFunctionType(), head.getFunctionType()) &&
         same_attributes(base.getAttributes(), head.getAttributes());
}

bool Shapes::same_operation(const Instruction& base, const Instruction& head) {
  if (isa<CallBase>(base) && isa<CallBase>(head)) return same_call(cast<CallBase>(base), cast<CallBase>(head));
  if (base.getOpcode() != head.getOpcode() || !same_type(base.getType(), head.getType()) ||
      base.getRawSubclassOptionalData() != head.getRawSubclassOptionalData() ||
      base.isVolatile() != head.isVolatile()) {
    return false;
  }
  if (const auto* slot = dyn_cast<AllocaInst>(&base)) {
    return same_size(slot->getAllocatedType(), cast<AllocaInst>(head).getAllocatedType());
  }
  return agree_on<CmpInst>(base, head, [](auto& i) { return i.getPredicate(); }) &&
         agree_on<LoadInst>(base, head, [](auto& i) { return i.getOrdering(); }) &&
         agree_on<StoreInst>(base, head, [](auto& i) { return i.getOrdering(); }) &&
         agree_on<FenceInst>(base, head, [](auto& i) { return std::pair(i.getOrdering(), i.getSyncScopeID()); }) &&
         agree_on<AtomicRMWInst>(base, head, [](auto& i) { return std::pair(i.getOperation(), i.getOrdering()); }) &&
         agree_on<AtomicCmpXchgInst>(
             base, head,
             [](auto& i) { return std::tuple(i.getSuccessOrdering(), i.getFailureOrdering(), i.isWeak()); }) &&
         agree_on<ExtractValueInst>(base, head, [](auto& i) { return i.getIndices(); }) &&
         agree_on<InsertValueInst>(base, head, [](auto& i) { return i.getIndices(); }) &&
         agree_on<ShuffleVectorInst>(base, head, [](auto& i) { return i.getShuffleMask(); }) &&
         agree_on<LandingPadInst>(base, head, [](auto& i) { return i.isCleanup(); });
}

bool Shapes::same_binding(const GlobalValue& base, const GlobalValue& head) {
  if (base.hasLocalLinkage() != head.hasLocalLinkage()) return false;
  if (!base.hasLocalLinkage() && base.getLinkage() != head.getLinkage()) return false;
  return base.getValueID() == head.getValueID() && base.getVisibility() == head.getVisibility() &&
         base.getSection() == head.getSection() && base.isThreadLocal() == head.isThreadLocal();
}

int site_marked_by(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  const Function* callee = call != nullptr && call->arg_size() == 1 ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || !callee->getName().contains(site_marker_name)) return no_site;
  return static_cast<int>(cast<ConstantInt>(call->getArgOperand(0))->getSExtValue());
}

std::pair<const Value*, int64_t> split_address(const Value* pointer, const DataLayout& layout) {
  int64_t bytes = 0;
  while (const auto* step = dyn_cast<GEPOperator>(pointer)) {
    APInt offset(layout.getIndexTypeSizeInBits(step->getType()), 0);
    if (!step->hasAllConstantIndices() || !step->accumulateConstantOffset(layout, offset)) break;
    bytes += offset.getSExtValue();
    pointer = step->getPointerOperand();
  }
  return {pointer, bytes};
}

}  // namespace flakecov
