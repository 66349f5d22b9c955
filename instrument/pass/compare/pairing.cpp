#include "instrument/pass/compare/pairing.h"

#include <llvm/ADT/StringExtras.h>

#include "instrument/pass/compare/lockstep.h"

namespace flakecov {

using namespace llvm;

namespace {

bool is_constant_data(const GlobalValue& symbol) {
  const auto* variable = dyn_cast<GlobalVariable>(&symbol);
  return variable != nullptr && variable->isConstant() && variable->hasLocalLinkage() && variable->hasInitializer();
}

std::optional<StringRef> literal_text(const GlobalValue& symbol) {
  if (!is_constant_data(symbol) || !symbol.hasPrivateLinkage()) return std::nullopt;
  const auto* text = dyn_cast<ConstantDataArray>(cast<GlobalVariable>(symbol).getInitializer());
  return text != nullptr && text->isCString() ? std::optional(text->getAsString()) : std::nullopt;
}

// Clang's name for the data behind a std::source_location.
bool is_source_location(const GlobalValue& symbol) { return symbol.getName().starts_with(".constant"); }

}  // namespace

Pairing::Pairing(const Side& base, const Side& head, const BaseFiles& view)
    : base_(base), head_(head), shapes_(*base.module, *head.module), moved_text_(base, head, view) {
  for (const GlobalValue& symbol : head.module->global_values()) {
    const GlobalValue* old = base.module->getNamedValue(symbol.getName());
    if (old == nullptr || symbol.getName().starts_with("llvm.")) continue;
    const bool is_written = isa<Function>(symbol) && head.definition_of(&symbol) && !has_generated_name(symbol);
    if (!symbol.hasLocalLinkage() || !old->hasLocalLinkage() || is_written) pair(*old, symbol);
  }
}

bool Pairing::has_generated_name(const GlobalValue& symbol) const {
  const StringRef name = symbol.getName();
  const auto holds_stem = [&](const std::string& stem) {
    for (size_t at = name.find(stem); at != StringRef::npos; at = name.find(stem, at + 1)) {
      if (at + stem.size() < name.size() && isDigit(name[at + stem.size()])) return true;
    }
    return false;
  };
  return name.contains("$_") || (name.starts_with("_Z") && name.contains("Ul")) ||
         any_of((symbol.getParent() == base_.module.get() ? base_ : head_).generated_stems, holds_stem);
}

std::string Pairing::stable_name(const GlobalValue& symbol) const {
  std::string name = symbol.getName().str();
  if (!symbol.hasLocalLinkage()) return name;
  // LLVM makes a repeated name unique with a suffix.
  if (const auto [stem, suffix] = symbol.getName().rsplit('.'); !suffix.empty() && all_of(suffix, isDigit)) name = stem;
  if (has_generated_name(symbol)) std::erase_if(name, isDigit);
  return name;
}

SymbolPair& Pairing::pair(const GlobalValue& base, const GlobalValue& head) {
  SymbolPair*& known = by_both_[{&base, &head}];
  if (known == nullptr) {
    known = &pairs_.emplace_back(SymbolPair{&base, &head});
    by_base_.try_emplace(&base, known);
    by_head_.try_emplace(&head, known);
  }
  return *known;
}

void Pairing::compare_all() {
  for (; compared_ < pairs_.size(); ++compared_) compare(pairs_[compared_]);
}

void Pairing::compare(SymbolPair& pair) {
  const GlobalValue& base = *pair.base;
  const GlobalValue& head = *pair.head;
  if (base.isDeclaration() && !head.isDeclaration()) return;  // a new definition, which is no difference but news
  pair.binding_differs = !Shapes::same_binding(base, head) || base.isDeclaration() != head.isDeclaration();
  if (head.isDeclaration() || base.getValueID() != head.getValueID()) return;

  // The name that run-time type information gives a lambda holds its number.
  if (head.getName().starts_with("_ZTS") && stable_name(base) == stable_name(head)) return;

  Match match = Match::same;
  const Reference from{&pair};
  if (const auto* function = dyn_cast<Function>(&head)) {
    const auto& old = cast<Function>(base);
    if (Shapes::same_type(old.getFunctionType(), function->getFunctionType()) &&
        old.getAlign() == function->getAlign() && old.getCallingConv() == function->getCallingConv() &&
        shapes_.same_attributes(old.getAttributes(), function->getAttributes())) {
      return walk_in_lockstep(*this, pair);
    }
    match = Match::different;
  } else if (const auto* variable = dyn_cast<GlobalVariable>(&head)) {
    const auto& old = cast<GlobalVariable>(base);
    match = old.isConstant() == variable->isConstant() && old.getAlign() == variable->getAlign()
                ? constants(old.getInitializer(), variable->getInitializer(), from)
                : Match::different;
  } else {
    // An alias, or a function that is chosen at load time.
    match = constants(cast<Constant>(base.getOperand(0)), cast<Constant>(head.getOperand(0)), from);
  }
  if (match != Match::same) pair.differences.push_back({{}, match == Match::moved});
}

Match Pairing::symbols(const GlobalValue& base, const GlobalValue& head, const Reference& from) {
  if (const auto was = literal_text(base), is = literal_text(head); was && is) return moved_text_.strings(*was, *is);
  if (!by_both_.contains({&base, &head}) && !(is_constant_data(base) && is_constant_data(head))) {
    if (stable_name(base) != stable_name(head)) return Match::different;
    // Two variables must not stand for one.
    if (isa<GlobalVariable>(head) && (by_base_.contains(&base) || by_head_.contains(&head))) return Match::different;
  }
  pair(base, head).references.push_back(from);
  return Match::same;
}

Match Pairing::constants(const Constant* base, const Constant* head, const Reference& from) {
  const auto [base_start, base_offset] = split_address(base, shapes_.base_layout());
  const auto [head_start, head_offset] = split_address(head, shapes_.head_layout());
  if (base_offset != head_offset) return Match::different;
  base = cast<Constant>(base_start);
  head = cast<Constant>(head_start);
  if (isa<GlobalValue>(base) && isa<GlobalValue>(head)) {
    return symbols(*cast<GlobalValue>(base), *cast<GlobalValue>(head), from);
  }
  if (base->getValueID() != head->getValueID() || base->getNumOperands() != head->getNumOperands() ||
      !Shapes::same_type(base->getType(), head->getType())) {
    return Match::different;
  }
  const auto verdict = [](bool same) { return same ? Match::same : Match::different; };
  if (const auto* number = dyn_cast<ConstantInt>(base)) {
    const APInt& was = number->getValue();
    const APInt& is = cast<ConstantInt>(head)->getValue();
    if (was == is || was.getBitWidth() > 64) return verdict(was == is);
    if (is_source_location(*from.user->head)) return Match::moved;
    return moved_text_.numbers(was.getSExtValue(), is.getSExtValue(), from.point.base, from.point.head);
  }
  if (const auto* real = dyn_cast<ConstantFP>(base)) {
    return verdict(real->getValueAPF().bitwiseIsEqual(cast<ConstantFP>(head)->getValueAPF()));
  }
  if (const auto* data = dyn_cast<ConstantDataSequential>(base)) {
    return verdict(data->getRawDataValues() == cast<ConstantDataSequential>(head)->getRawDataValues());
  }
  if (const auto* label = dyn_cast<BlockAddress>(base)) {
    return verdict(label->getBasicBlock()->getName() == cast<BlockAddress>(head)->getBasicBlock()->getName());
  }
  if (isa<ConstantExpr>(base) && cast<ConstantExpr>(base)->getOpcode() != cast<ConstantExpr>(head)->getOpcode()) {
    return Match::different;
  }
  Match worst = Match::same;
  for (unsigned i = 0; i < base->getNumOperands() && worst != Match::different; ++i) {
    worst = std::max(worst, constants(cast<Constant>(base->getOperand(i)), cast<Constant>(head->getOperand(i)), from));
  }
  return worst;
}

}  // namespace flakecov
