#pragma once

#include "instrument/pass/plan/describer.h"

namespace flakecov {

// Decides which sites get probes. A change goes to the nearest sites that every path to it must pass. Where there are
// none, the symbol is "handed up": each reference to it becomes a change in turn.
class Placement {
 public:
  Placement(const Side& head, const BaseFiles& view, Describer& describer);

  void place_differences(std::deque<SymbolPair>& pairs);
  // Every run of the function counts. Returns false if it has no site that is sure to be reached.
  bool probe_entry(const llvm::GlobalValue& function, const Change& change);
  void probe_entry_or_hand_up(SymbolPair& pair, const Change& change);
  void probe(const llvm::GlobalValue& function, int site, const Change& change);
  void hand_up(SymbolPair& pair, const Change& change);
  // A probe in a leaf that is inlined into a loop would keep the loop from being vectorised. Its callers take the
  // probes instead, if one call is in a loop that a probe can move out of and they would fire in just the same runs.
  void lift_out_of_hot_leaf(SymbolPair& pair);
  // Follows all that was handed up, to the end.
  void settle();

  const std::map<int, std::set<Change>>& probes() const { return probes_; }
  const std::set<int>& sites_probed_in(const llvm::GlobalValue* function) { return sites_by_function_[function]; }
  bool holds_site(const llvm::GlobalValue* function, int site) { return holders_[site].contains(function); }
  // The strongest change that the symbol was handed up for, if any.
  const Change* handed_up(const SymbolPair& pair) const;
  bool has_handed_up() const { return !handed_up_.empty(); }

 private:
  std::optional<std::set<int>> sites_before(const SymbolPair& pair, const Point& point) const;
  void place(SymbolPair& pair, const Point& point, const Change& change);
  bool would_catch_others(int site) const;
  bool is_leaf_that_always_fires(const llvm::Function& function);
  void follow_folded_calls(SymbolPair& callee, const Change& change, std::set<const SymbolPair*>& seen);

  const Side& head_;
  const BaseFiles& view_;
  Describer& describer_;
  std::map<int, std::set<const llvm::GlobalValue*>> holders_;    // the functions that have each site
  std::map<int, std::set<const llvm::GlobalValue*>> differing_;  // those of them that differ there
  std::map<int, std::set<Change>> probes_;
  std::map<const llvm::GlobalValue*, std::set<int>> sites_by_function_;
  std::map<const SymbolPair*, Change> handed_up_;
  std::deque<std::pair<SymbolPair*, Change>> to_hand_up_;
  std::deque<std::pair<SymbolPair*, Change>> probed_constexpr_;
};

}  // namespace flakecov
