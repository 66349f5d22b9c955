#include "instrument/pass/plan/explanations.h"

#include <llvm/ADT/MapVector.h>

#include "instrument/objects/symbol_names.h"

namespace flakecov {
namespace {

// The function whose body holds these lines, if it is a plain one.
const llvm::GlobalValue* body_around(const Side& side, const std::string& file, int first, int count) {
  for (const auto& [symbol, definition] : side.definitions) {
    if (definition.plain_body_line != 0 && definition.plain_body_line < first &&
        first + count <= definition.last_line && definition.place.file == file) {
      return symbol;
    }
  }
  return nullptr;
}

// Visits the pairs, and then the functions that use them, nearest first. Each gets the pair that it was reached from.
void visit_users(std::deque<const SymbolPair*> open,
                 const std::function<void(const SymbolPair& user, const SymbolPair& origin)>& visit) {
  std::map<const SymbolPair*, const SymbolPair*> origins;
  for (const SymbolPair* pair : open) origins[pair] = pair;
  for (; !open.empty(); open.pop_front()) {
    const SymbolPair* origin = origins.at(open.front());
    visit(*open.front(), *origin);
    for (const Reference& reference : open.front()->references) {
      if (llvm::isa<llvm::Function>(reference.user->head) && origins.try_emplace(reference.user, origin).second)
        open.push_back(reference.user);
    }
  }
}

std::string portable_name_of(const SymbolPair& pair) { return portable_name(pair.head->getName()); }

}  // namespace

bool only_bodies_differ(const Side& base, const Side& head, const Words& inputs, const BaseFiles& view) {
  const auto is_directive = [](const auto& line) { return llvm::StringRef(line.second).ltrim().starts_with("#"); };
  return llvm::all_of(inputs, [&](const std::string& file) {
    const auto is_in_body = [&](const Hunk& hunk) {
      const llvm::GlobalValue* was = body_around(base, file, hunk.base_start, hunk.base_count);
      const llvm::GlobalValue* is = body_around(head, file, hunk.head_start, hunk.head_count);
      return was != nullptr && is != nullptr && was->getName() == is->getName();
    };
    return llvm::all_of(view.hunks(file), is_in_body) && llvm::none_of(view.edited_lines(file), is_directive);
  });
}

Explanations explain(const Side& base, const Side& head, Pairing& pairing, const Placement& placement) {
  Explanations explanations;
  std::deque<const SymbolPair*> moved;
  for (const SymbolPair& pair : pairing.pairs()) {
    const std::string name = portable_name_of(pair);
    const bool is_renumbered = name != portable_name(pair.base->getName());
    const Change* handed_up = placement.handed_up(pair);
    const bool has_moved = pair.reports_moved_text || (handed_up != nullptr && handed_up->kind == "moved-line") ||
                           std::ranges::any_of(pair.differences, &Difference::moved_only);
    if (name != start_up_name && !name.empty() && (is_renumbered || handed_up != nullptr))
      explanations.covered.insert(name);
    if (has_moved || is_renumbered) moved.push_back(&pair);
  }
  visit_users(moved,
              [&](const SymbolPair& user, const SymbolPair&) { explanations.moved.insert(portable_name_of(user)); });
  // Every unit that includes <iostream> has start-up code for it.
  const char* streams = "_ZNSt8ios_base4InitC1Ev";
  if ((base.module->getFunction(streams) == nullptr) != (head.module->getFunction(streams) == nullptr))
    explanations.covered.insert(start_up_name);
  return explanations;
}

std::map<std::string, Change> find_causes(const Side& head, Pairing& pairing, Placement& placement) {
  llvm::MapVector<const llvm::GlobalValue*, Change> own;
  for (const llvm::GlobalValue& symbol : head.module->global_values()) {
    std::vector<Change> changes;
    const SymbolPair* pair = pairing.pair_of(&symbol);
    if (const Change* handed_up = pair != nullptr ? placement.handed_up(*pair) : nullptr) changes.push_back(*handed_up);
    for (const int site : placement.sites_probed_in(&symbol)) llvm::append_range(changes, placement.probes().at(site));
    if (!changes.empty())
      own[&symbol] = *std::ranges::min_element(changes, {}, [](const Change& change) {
        return std::tuple(change.weak, change.kind == "moved-line", change.file.empty());
      });
  }
  std::map<std::string, Change> causes;
  for (const bool weak : {false, true}) {
    std::deque<const SymbolPair*> changed;
    for (const auto& [symbol, change] : own) {
      if (change.weak != weak) continue;
      causes.try_emplace(portable_name(symbol->getName()), change);
      if (const SymbolPair* pair = pairing.pair_of(symbol)) changed.push_back(pair);
    }
    visit_users(changed, [&](const SymbolPair& user, const SymbolPair& origin) {
      causes.try_emplace(portable_name_of(user), own.lookup(origin.head));
    });
  }
  return causes;
}

}  // namespace flakecov
