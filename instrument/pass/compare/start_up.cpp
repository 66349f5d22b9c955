#include "instrument/pass/compare/start_up.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include "instrument/pass/compare/known_functions.h"

namespace flakecov {

using namespace llvm;

namespace {

using Symbols = SmallSetVector<const GlobalValue*, 16>;

void collect_symbols(const Value* value, Symbols& symbols) {
  if (const auto* symbol = dyn_cast<GlobalValue>(value)) {
    symbols.insert(symbol);
  } else if (const auto* constant = dyn_cast<Constant>(value)) {
    for (const Value* part : constant->operands()) collect_symbols(part, symbols);
  }
}

Symbols symbols_in(const Function& function) {
  Symbols symbols;
  for (const Instruction& instruction : instructions(function)) {
    for (const Value* operand : instruction.operands()) collect_symbols(operand, symbols);
  }
  return symbols;
}

bool has_written_body(const Function& function) {
  return any_of(instructions(function), [](const Instruction& at) { return site_marked_by(at) != no_site; });
}

// A framework's macro reaches its registrar through functions that it makes itself. A function that someone wrote may
// do anything besides.
bool reaches_registrar(const Function& function, int depth) {
  if (is_test_registrar(function.getName())) return true;
  if (depth == 0 || is_standard_library(function.getName()) || has_written_body(function)) return false;
  return any_of(instructions(function), [&](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    return call != nullptr && call->getCalledFunction() != nullptr &&
           reaches_registrar(*call->getCalledFunction(), depth - 1);
  });
}

const GlobalVariable* only_variable_built(const Function& initialiser) {
  const GlobalVariable* built = nullptr;
  Symbols reached = symbols_in(initialiser);
  for (size_t i = 0; i < reached.size(); ++i) {
    const StringRef name = reached[i]->getName();
    if (const auto* variable = dyn_cast<GlobalVariable>(reached[i])) {
      if (variable->isConstant() || name == "__dso_handle" || name.starts_with("_ZGV")) continue;
      if (variable->isDeclaration() || built != nullptr) return nullptr;
      built = variable;
    } else if (!is_self_contained(name)) {
      const auto* function = dyn_cast<Function>(reached[i]);
      const bool is_library = is_standard_library(name) || name.starts_with("__cxx_global_array_dtor");
      if (function == nullptr || function->isDeclaration() || !is_library) return nullptr;
      reached.set_union(symbols_in(*function));
    }
  }
  return built;
}

std::optional<StartUpItem> item_of(const Function& function, const std::string& when, Pairing& pairing) {
  constexpr int deepest_registrar = 4;
  StartUpItem item{&function, when + pairing.stable_name(function)};
  for (const Instruction& instruction : instructions(function)) {
    if (!pairing.moved_text().place_of(&instruction).file.empty() && item.located == nullptr)
      item.located = &instruction;
  }
  if (!function.getName().starts_with("__cxx_global_var_init")) return item;

  item.registers_test = reaches_registrar(function, deepest_registrar);
  item.only_builds = only_variable_built(function);
  const std::string own_file = fs::path(pairing.moved_text().place_of(item.located).file).filename();
  for (const GlobalValue* symbol : symbols_in(function)) {
    // Every unit that includes <iostream> has one of these.
    if (symbol->getName().contains("8ios_base4InitC")) return std::nullopt;
    item.sets_suite |= sets_test_suite(symbol->getName());
    const auto* variable = dyn_cast<GlobalVariable>(symbol);
    if (variable == nullptr) continue;
    const auto* text = variable->hasInitializer() ? dyn_cast<ConstantDataArray>(variable->getInitializer()) : nullptr;
    if (!variable->hasPrivateLinkage()) {
      item.identity += " " + pairing.stable_name(*variable);
    } else if (item.registers_test && text != nullptr && text->isCString() &&
               !text->getAsCString().ends_with(own_file)) {
      item.identity += " " + text->getAsCString().str();
    }
  }
  return item;
}

}  // namespace

bool is_defined_before(const StartUpItem& one, const StartUpItem& other) {
  if (one.is_inline == other.is_inline) return one.index < other.index;
  // Clang emits a class's inline member late, so lines are the better guide.
  const DILocation* here = one.located != nullptr ? one.located->getDebugLoc().get() : nullptr;
  const DILocation* there = other.located != nullptr ? other.located->getDebugLoc().get() : nullptr;
  const bool share_file = here != nullptr && there != nullptr && here->getFilename() == there->getFilename();
  return share_file ? here->getLine() < there->getLine() : one.definition < other.definition;
}

std::vector<StartUpItem> start_up_items(const Side& side, Pairing& pairing) {
  std::vector<StartUpItem> items;
  DenseMap<const Value*, size_t> definitions;
  for (const Function& function : *side.module) {
    if (function.getName().starts_with("__cxx_global_var_init"))
      definitions.try_emplace(&function, definitions.size() + 1);
  }
  for (const std::string list : {"llvm.global_ctors", "llvm.global_dtors"}) {
    const GlobalVariable* entries = side.module->getNamedGlobal(list);
    if (entries == nullptr) continue;
    for (const Value* value : entries->getInitializer()->operands()) {
      const auto* entry = cast<Constant>(value);
      const auto* function = cast<Function>(entry->getOperand(1));
      // Those of inline and template variables have entries of their own.
      const bool is_unordered = !cast<Constant>(entry->getOperand(2))->isNullValue();
      const bool is_inline = is_unordered && !StringRef(demangle(entry->getOperand(2)->getName())).contains('<');
      const std::string when = (is_unordered ? "unordered " : list + " ") +
                               std::to_string(cast<ConstantInt>(entry->getOperand(0))->getZExtValue()) + " ";
      Symbols steps;
      function->getName().starts_with("_GLOBAL__") ? void(steps = symbols_in(*function)) : void(steps.insert(function));
      for (const GlobalValue* step : steps) {
        if (auto item = isa<Function>(step) ? item_of(*cast<Function>(step), when, pairing) : std::nullopt) {
          item->is_inline = is_inline;
          item->index = items.size();
          if (is_inline || !is_unordered) item->definition = definitions.lookup(step);
          items.push_back(std::move(*item));
        }
      }
    }
  }
  for (const GlobalVariable& variable : side.module->globals()) {
    if (variable.hasSection() && !variable.isDeclaration() && variable.getSection() != "llvm.metadata") {
      items.push_back({&variable, "section " + variable.getSection().str() + " " + pairing.stable_name(variable)});
    }
  }
  return items;
}

}  // namespace flakecov
