#include "instrument/pass/plan/placement.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "instrument/pass/compare/known_functions.h"

namespace flakecov {

using namespace llvm;

namespace {

// What a prologue does with its arguments, and a constructor with its own members.
bool is_sure_to_finish(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    return isa<AllocaInst>(load->getPointerOperand()->stripInBoundsConstantOffsets());
  }
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
    const Value* target = store->getPointerOperand()->stripInBoundsConstantOffsets();
    return isa<AllocaInst>(target) || target->getName() == "this1";
  }
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    const StringRef name = call->getCalledOperand()->getName();
    const bool copies_argument = isa<MemCpyInst>(call) && isa<AllocaInst>(cast<MemCpyInst>(call)->getSource());
    return isa<MemSetInst>(call) || copies_argument ||
           (is_standard_library(name) && (name.ends_with("C2Ev") || name.ends_with("C1Ev")) && call->doesNotThrow());
  }
  return isa<AllocaInst, GetElementPtrInst, CastInst>(instruction) ||
         (instruction.isBinaryOp() && !instruction.isIntDivRem());
}

// The site that is sure to be reached from here.
int site_after(const Instruction* instruction) {
  for (; instruction != nullptr; instruction = instruction->getNextNode()) {
    if (const int site = site_marked_by(*instruction); site != no_site) return site;
    if (!is_sure_to_finish(*instruction)) break;
  }
  return no_site;
}

// Whether no branch lies between the last site and here.
bool is_sure_after_site(const Instruction* instruction) {
  while (instruction != nullptr && site_marked_by(*instruction) == no_site) {
    const BasicBlock* block = instruction->getParent();
    instruction = instruction->getPrevNode();
    if (instruction != nullptr) continue;
    const BasicBlock* before = block->getSinglePredecessor();
    const auto* call = before != nullptr ? dyn_cast<InvokeInst>(before->getTerminator()) : nullptr;
    if (call != nullptr && call->getNormalDest() == block) instruction = call;
  }
  return instruction != nullptr;
}

}  // namespace

Placement::Placement(const Side& head, const BaseFiles& view, Describer& describer)
    : head_(head), view_(view), describer_(describer) {
  for (const Function& function : *head.module) {
    if (!function.getName().contains(site_marker_name)) continue;
    for (const User* user : function.users()) {
      const auto* call = cast<Instruction>(user);
      holders_[site_marked_by(*call)].insert(call->getFunction());
    }
  }
}

std::optional<std::set<int>> Placement::sites_before(const SymbolPair& pair, const Point& point) const {
  const auto* function = dyn_cast<Function>(pair.head);
  if (function == nullptr || function->isDeclaration()) return std::nullopt;
  std::vector<const PathNode*> passed;
  std::set<int> seen{point.node};
  for (std::vector<int> open{point.node}; !open.empty();) {
    const int index = open.back();
    open.pop_back();
    const PathNode& node = pair.paths[index];
    if (index == entry_node) {
      const int site = site_after(point.head != nullptr ? point.head : &function->getEntryBlock().front());
      return site == no_site ? std::nullopt : std::optional(std::set{site});
    }
    if (node.site != no_site) passed.push_back(&node);
    copy_if(node.predecessors, std::back_inserter(open), [&](int before) { return seen.insert(before).second; });
  }
  // Where every path into a statement leads here, one probe before it does the work of one on each path.
  std::set<int> sites;
  for (const PathNode* node : passed) {
    const auto same_statement = [&](const PathNode& other) { return other.last_site == node->last_site; };
    const auto paths = count_if(passed, [&](const PathNode* other) { return same_statement(*other); });
    sites.insert(paths > 1 && paths == count_if(pair.paths, same_statement) ? node->last_site : node->site);
  }
  return sites;
}

// A probe in a template fires for all its instances, also for those that are as they were.
bool Placement::would_catch_others(int site) const {
  const auto differing = differing_.find(site);
  const Site& where = head_.sites[site];
  return holders_.at(site).size() > std::max<size_t>(1, differing == differing_.end() ? 0 : differing->second.size()) &&
         !view_.edited_line(where.place.file, where.place.line, where.last_line);
}

void Placement::place_differences(std::deque<SymbolPair>& pairs) {
  for (const SymbolPair& pair : pairs) {
    for (const Difference& difference : pair.differences) {
      for (const int site : sites_before(pair, difference.point).value_or(std::set<int>{})) {
        differing_[site].insert(pair.head);
      }
    }
  }
  for (SymbolPair& pair : pairs) {
    for (const Difference& difference : pair.differences) {
      place(pair, difference.point, describer_.difference(pair, difference));
    }
    if (pair.binding_differs) {
      const bool is_gone = pair.head->isDeclaration() && !pair.base->isDeclaration();
      const Change change = is_gone ? describer_.symbol(*pair.base, "is no longer defined here")
                                    : describer_.symbol(*pair.head, "has another linkage, visibility or section");
      probe_entry(*pair.head, change);
      hand_up(pair, change);
    }
  }
}

void Placement::place(SymbolPair& pair, const Point& point, const Change& change) {
  const auto sites = sites_before(pair, point);
  if (!sites || any_of(*sites, [&](int site) { return would_catch_others(site); })) return hand_up(pair, change);
  for (const int site : *sites) probe(*pair.head, site, change);
  const Definition* definition = head_.definition_of(pair.head);
  if (definition != nullptr && definition->is_constexpr) probed_constexpr_.emplace_back(&pair, change);
}

void Placement::probe(const GlobalValue& function, int site, const Change& change) {
  probes_[site].insert(
      change.file.empty() ? describer_.at(head_.sites[site].place, change.kind, change.detail, change.weak) : change);
  sites_by_function_[&function].insert(site);
}

bool Placement::probe_entry(const GlobalValue& function, const Change& change) {
  const auto* body = dyn_cast<Function>(&function);
  const int site = body != nullptr && !body->isDeclaration() ? site_after(&body->getEntryBlock().front()) : no_site;
  if (site != no_site) probe(function, site, change);
  return site != no_site;
}

void Placement::probe_entry_or_hand_up(SymbolPair& pair, const Change& change) { place(pair, {}, change); }

void Placement::hand_up(SymbolPair& pair, const Change& change) {
  const auto [known, is_new] = handed_up_.try_emplace(&pair, change);
  if (!is_new && (!known->second.weak || change.weak)) return;
  known->second = change;
  to_hand_up_.emplace_back(&pair, change);
}

bool Placement::is_leaf_that_always_fires(const Function& function) {
  std::set<int> sure;
  for (const Instruction& instruction : instructions(function)) {
    const int site = site_marked_by(instruction);
    if (site == no_site && isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction)) return false;
    if (site != no_site && instruction.getParent()->isEntryBlock() && holders_[site].size() == 1) sure.insert(site);
  }
  return std::ranges::includes(sure, sites_by_function_[&function]);
}

void Placement::lift_out_of_hot_leaf(SymbolPair& pair) {
  const auto* function = dyn_cast<Function>(pair.head);
  const auto is_in_loop = [&](const Reference& call) {
    return call.point.statement != no_site && head_.sites[call.point.statement].loop != no_site;
  };
  const auto is_sure = [](const Reference& call) { return is_sure_after_site(call.point.head); };
  if (function == nullptr || sites_by_function_[function].empty() || function->hasAddressTaken() ||
      none_of(pair.references, is_in_loop) || !all_of(pair.references, is_sure) ||
      !is_leaf_that_always_fires(*function)) {
    return;
  }
  for (const int site : std::exchange(sites_by_function_[function], {})) {
    for (const Change& change : probes_.at(site)) hand_up(pair, change);
    probes_.erase(site);
  }
}

const Change* Placement::handed_up(const SymbolPair& pair) const {
  const auto found = handed_up_.find(&pair);
  return found == handed_up_.end() ? nullptr : &found->second;
}

// A probe does not fire while the compiler evaluates it. Where Clang did that too, the result shows in the IR; this
// covers the calls that only GCC may fold.
void Placement::follow_folded_calls(SymbolPair& callee, const Change& change, std::set<const SymbolPair*>& seen) {
  if (!seen.insert(&callee).second) return;
  for (const Reference& reference : callee.references) {
    const auto* call = dyn_cast_or_null<CallBase>(reference.point.head);
    if (call == nullptr || call->getCalledOperand() != callee.head) continue;
    const Definition* caller = head_.definition_of(reference.user->head);
    const int statement = reference.point.statement;
    // Only an initialiser of a global has no definition.
    if (statement != no_site ? head_.sites[statement].may_be_folded : caller == nullptr || caller->is_ours) {
      place(*reference.user, reference.point, change);
    }
    if (caller != nullptr && caller->is_constexpr) follow_folded_calls(*reference.user, change, seen);
  }
}

void Placement::settle() {
  std::array<std::set<const SymbolPair*>, 2> folded_by_weakness;
  while (!to_hand_up_.empty() || !probed_constexpr_.empty()) {
    const bool is_handed_up = !to_hand_up_.empty();
    auto& queue = is_handed_up ? to_hand_up_ : probed_constexpr_;
    const auto [pair, change] = queue.front();
    queue.pop_front();
    if (!is_handed_up) {
      follow_folded_calls(*pair, change, folded_by_weakness[change.weak ? 1 : 0]);
      continue;
    }
    for (const Reference& reference : pair->references) {
      place(*reference.user, reference.point, describer_.reached_from(change, reference));
    }
  }
}

}  // namespace flakecov
