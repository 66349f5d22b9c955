#include "instrument/pass/compare/lockstep.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "instrument/pass/compare/known_functions.h"

namespace flakecov {

using namespace llvm;

namespace {

// Where one side stands. Clang routes returns and jumps out of scopes through two slots, whose use and numbering depend
// on the function's other paths. So the cursor carries their contents, and their loads and stores are not compared.
struct Cursor {
  const Instruction* at = nullptr;
  const BasicBlock* came_from = nullptr;
  const Value* returned = nullptr;
  const Value* destination = nullptr;

  auto operator<=>(const Cursor&) const = default;

  const Value** carried(const Value* address) {
    const auto* slot = dyn_cast<AllocaInst>(address);
    if (slot == nullptr) return nullptr;
    const StringRef name = slot->getName();
    const Value** contents = name == "retval" ? &returned : name == "cleanup.dest.slot" ? &destination : nullptr;
    return contents != nullptr && isAllocaPromotable(slot) ? contents : nullptr;
  }

  // Null for a slot that holds nothing yet.
  const Value* resolve(const Value* value) {
    const auto* load = dyn_cast<LoadInst>(value);
    const Value** contents = load != nullptr ? carried(load->getPointerOperand()) : nullptr;
    return contents != nullptr ? *contents : value;
  }
};

// What a cursor passed between two instructions that are compared.
struct Passage {
  bool left_block = false;
  bool joined = false;
  int site = no_site;
  int last_site = no_site;
};

void enter(Cursor& cursor, const BasicBlock* block, Passage& passage) {
  cursor.came_from = cursor.at != nullptr ? cursor.at->getParent() : nullptr;
  cursor.at = &block->front();
  passage.left_block = true;
  passage.joined |= block->hasNPredecessorsOrMore(2) && block->getUniquePredecessor() == nullptr;
}

const BasicBlock* known_target(Cursor& cursor) {
  if (const auto* branch = dyn_cast<BranchInst>(cursor.at)) {
    return branch->isUnconditional() ? branch->getSuccessor(0) : nullptr;
  }
  const auto* choice = dyn_cast<SwitchInst>(cursor.at);
  const auto* value =
      choice != nullptr ? dyn_cast_or_null<ConstantInt>(cursor.resolve(choice->getCondition())) : nullptr;
  return value != nullptr && value != choice->getCondition() ? choice->findCaseValue(value)->getCaseSuccessor()
                                                             : nullptr;
}

// Stack slots and constant addresses are compared where they are used.
bool has_no_effect(Cursor& cursor) {
  const Instruction* at = cursor.at;
  if (const auto* store = dyn_cast<StoreInst>(at)) {
    const Value** contents = cursor.carried(store->getPointerOperand());
    if (contents != nullptr) *contents = store->getValueOperand();
    return contents != nullptr;
  }
  return cursor.resolve(at) != at || (isa<AllocaInst>(at) && cast<AllocaInst>(at)->isStaticAlloca()) ||
         (isa<GetElementPtrInst>(at) && split_address(at, at->getModule()->getDataLayout()).first != at);
}

void skip_to_next_effect(Cursor& cursor, Passage& passage) {
  SmallPtrSet<const BasicBlock*, 8> entered;  // an empty loop never ends
  while (true) {
    if (const int site = site_marked_by(*cursor.at); site != no_site) {
      if (!passage.joined || passage.site == no_site) passage.site = site;
      passage.last_site = site;
      cursor.destination = nullptr;
    } else if (const BasicBlock* target = known_target(cursor)) {
      if (!entered.insert(target).second) break;
      enter(cursor, target, passage);
      continue;
    } else if (!has_no_effect(cursor)) {
      break;
    }
    cursor.at = cursor.at->getNextNode();
  }
  if (!isa<PHINode>(cursor.at)) cursor.came_from = nullptr;
}

class Lockstep {
 public:
  Lockstep(Pairing& pairing, SymbolPair& function) : pairing_(pairing), function_(function) {}

  void run() {
    branch({}, &cast<Function>(function_.base)->getEntryBlock(), &cast<Function>(function_.head)->getEntryBlock());
    while (!pending_.empty()) {
      const Path path = pending_.back();
      pending_.pop_back();
      follow(path);
    }
  }

 private:
  struct Path {
    Cursor base;
    Cursor head;
    Passage base_passage;
    Passage head_passage;
    int node = entry_node;
    int statement = no_site;
  };

  // A null block means that the side goes on to its next instruction.
  void branch(Path path, const BasicBlock* base, const BasicBlock* head) {
    const auto move = [](Cursor& cursor, const BasicBlock* block, Passage& passage) {
      block != nullptr ? enter(cursor, block, passage) : void(cursor.at = cursor.at->getNextNode());
    };
    move(path.base, base, path.base_passage);
    move(path.head, head, path.head_passage);
    pending_.push_back(path);
  }

  int add_node(PathNode node) {
    function_.paths.push_back(std::move(node));
    return static_cast<int>(function_.paths.size()) - 1;
  }

  // Returns false if the path has met one that is already followed.
  bool arrive(Path& path) {
    skip_to_next_effect(path.base, path.base_passage);
    skip_to_next_effect(path.head, path.head_passage);
    const Passage passed = std::exchange(path.head_passage, {});
    if (passed.site != no_site) {
      path.node = add_node({passed.site, passed.last_site});
      path.statement = passed.last_site;
    }
    if (!std::exchange(path.base_passage, {}).left_block && !passed.left_block) return true;
    const auto [meeting, is_first] = meetings_.try_emplace({path.base, path.head});
    if (is_first) meeting->second = add_node({});
    function_.paths[meeting->second].predecessors.push_back(path.node);
    path.node = meeting->second;
    return is_first;
  }

  void follow(Path path) {
    while (arrive(path)) {
      const Instruction& base = *path.base.at;
      const Instruction& head = *path.head.at;
      from_ = {&function_, {path.node, &base, &head, path.statement}};
      const Match match = instructions(path);
      if (match != Match::same) function_.differences.push_back({from_.point, match == Match::moved});
      if (match > Match::moved) return;
      matched_.insert({&base, &head});
      if (base.isTerminator() || head.isTerminator()) return branch_to_successors(path);
      path.base.at = base.getNextNode();
      path.head.at = head.getNextNode();
    }
  }

  void branch_to_successors(const Path& path) {
    const Instruction& base = *path.base.at;
    const Instruction& head = *path.head.at;
    if (base.getOpcode() != head.getOpcode()) {
      const auto normal = [](const Instruction& call) { return call.isTerminator() ? call.getSuccessor(0) : nullptr; };
      return branch(path, normal(base), normal(head));
    }
    if (const auto* choice = dyn_cast<SwitchInst>(&head)) return branch_by_case(path, cast<SwitchInst>(base), *choice);
    for (unsigned i = head.getNumSuccessors(); i-- > 0;) branch(path, base.getSuccessor(i), head.getSuccessor(i));
  }

  void branch_by_case(const Path& path, const SwitchInst& base, const SwitchInst& head) {
    using Targets = std::pair<const BasicBlock*, const BasicBlock*>;
    const Targets defaults{base.getDefaultDest(), head.getDefaultDest()};
    MapVector<APInt, Targets> cases;
    for (const auto& label : base.cases()) {
      cases.insert({label.getCaseValue()->getValue(), defaults}).first->second.first = label.getCaseSuccessor();
    }
    for (const auto& label : head.cases()) {
      cases.insert({label.getCaseValue()->getValue(), defaults}).first->second.second = label.getCaseSuccessor();
    }
    branch(path, defaults.first, defaults.second);
    for (const auto& [value, targets] : cases) branch(path, targets.first, targets.second);
  }

  Match instructions(Path& path) {
    const Instruction& base = *path.base.at;
    const Instruction& head = *path.head.at;
    if (!pairing_.shapes().same_operation(base, head)) return Match::different;
    if (const auto* call = dyn_cast<CallBase>(&head)) return calls(path, cast<CallBase>(base), *call);
    if (const auto* phi = dyn_cast<PHINode>(&head)) {
      return values(path, cast<PHINode>(base).getIncomingValueForBlock(path.base.came_from),
                    phi->getIncomingValueForBlock(path.head.came_from));
    }
    if (isa<SwitchInst>(head)) return values(path, base.getOperand(0), head.getOperand(0));
    if (isa<GetElementPtrInst>(head)) return addresses(path, cast<GEPOperator>(base), cast<GEPOperator>(head));
    if (base.getNumOperands() != head.getNumOperands()) return Match::different;
    Match worst = Match::same;
    for (unsigned i = 0; i < head.getNumOperands() && worst != Match::different; ++i) {
      worst = std::max(worst, values(path, base.getOperand(i), head.getOperand(i)));
    }
    return worst;
  }

  Match calls(Path& path, const CallBase& base, const CallBase& head) {
    Match worst = values(path, base.getCalledOperand(), head.getCalledOperand());
    for (unsigned i = 0; i < head.arg_size() && worst != Match::different; ++i) {
      worst = std::max(worst, values(path, base.getArgOperand(i), head.getArgOperand(i)));
    }
    const bool only_reports = is_assertion_handler(head.getCalledOperand()->getName());
    if (!only_reports || worst == Match::different) return worst;
    function_.reports_moved_text |= worst != Match::same;
    return Match::same;
  }

  Match addresses(Path& path, const GEPOperator& base, const GEPOperator& head) {
    struct Sum {
      const Value* start;
      int64_t bytes;
      SmallVector<std::pair<const Value*, int64_t>, 2> scaled;
    };
    const auto sum_of = [](const GEPOperator& address, const DataLayout& layout) {
      const auto [start, bytes] = split_address(address.getPointerOperand(), layout);
      Sum sum{start, bytes, {}};
      for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step) {
        const auto* index = dyn_cast<ConstantInt>(step.getOperand());
        if (StructType* record = step.getStructTypeOrNull()) {
          sum.bytes += layout.getStructLayout(record)->getElementOffset(index->getZExtValue()).getKnownMinValue();
        } else if (const int64_t stride = step.getSequentialElementStride(layout).getKnownMinValue();
                   index != nullptr) {
          sum.bytes += stride * index->getSExtValue();
        } else {
          sum.scaled.emplace_back(step.getOperand(), stride);
        }
      }
      return sum;
    };
    const Sum was = sum_of(base, pairing_.shapes().base_layout());
    const Sum is = sum_of(head, pairing_.shapes().head_layout());
    const bool same_terms = std::ranges::equal(was.scaled, is.scaled, [&](const auto& old, const auto& term) {
      return old.second == term.second && values(path, old.first, term.first) == Match::same;
    });
    return was.bytes == is.bytes && same_terms ? values(path, was.start, is.start) : Match::different;
  }

  Match values(Path& path, const Value* base, const Value* head) {
    const auto verdict = [](bool same) { return same ? Match::same : Match::different; };
    base = path.base.resolve(base);
    head = path.head.resolve(head);
    if (base == nullptr || head == nullptr) return verdict(base == head);
    if (isa<Constant>(base) && isa<Constant>(head)) {
      return pairing_.constants(cast<Constant>(base), cast<Constant>(head), from_);
    }
    const auto [was, base_offset] = split_address(base, pairing_.shapes().base_layout());
    const auto [is, head_offset] = split_address(head, pairing_.shapes().head_layout());
    if (base_offset != head_offset) return Match::different;
    if (was != base || is != head) return values(path, was, is);
    if (const auto* slot = dyn_cast<AllocaInst>(is); slot != nullptr && slot->isStaticAlloca()) {
      return verdict(isa<AllocaInst>(was) && same_slot(*cast<AllocaInst>(was), *slot));
    }
    if (isa<Instruction>(is)) return verdict(matched_.contains({was, is}));
    if (was->getValueID() != is->getValueID()) return Match::different;
    if (isa<Argument>(is)) return verdict(cast<Argument>(was)->getArgNo() == cast<Argument>(is)->getArgNo());
    if (const auto* assembly = dyn_cast<InlineAsm>(is)) {
      const auto* old = cast<InlineAsm>(was);
      return verdict(old->getAsmString() == assembly->getAsmString() &&
                     old->getConstraintString() == assembly->getConstraintString() &&
                     old->hasSideEffects() == assembly->hasSideEffects());
    }
    if (const auto* wrapped = dyn_cast<MetadataAsValue>(is)) {
      const auto* text = dyn_cast<MDString>(wrapped->getMetadata());
      const auto* old = dyn_cast<MDString>(cast<MetadataAsValue>(was)->getMetadata());
      return verdict(text == nullptr || (old != nullptr && old->getString() == text->getString()));
    }
    return verdict(isa<BasicBlock>(is));  // successors are walked
  }

  // Slots are paired one to one at their first use.
  bool same_slot(const AllocaInst& base, const AllocaInst& head) {
    if (partners_.contains(&base) || partners_.contains(&head)) return partners_.lookup(&base) == &head;
    if (base.getAlign() != head.getAlign() || base.getAllocationSize(pairing_.shapes().base_layout()) !=
                                                  head.getAllocationSize(pairing_.shapes().head_layout())) {
      return false;
    }
    partners_[&base] = &head;
    partners_[&head] = &base;
    return true;
  }

  Pairing& pairing_;
  SymbolPair& function_;
  Reference from_{};
  std::vector<Path> pending_;
  std::map<std::pair<Cursor, Cursor>, int> meetings_;
  DenseSet<std::pair<const Value*, const Value*>> matched_;
  DenseMap<const Value*, const Value*> partners_;
};

}  // namespace

void walk_in_lockstep(Pairing& pairing, SymbolPair& function) { Lockstep(pairing, function).run(); }

}  // namespace flakecov
