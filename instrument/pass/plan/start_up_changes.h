#pragma once

#include "instrument/pass/compare/start_up.h"
#include "instrument/pass/plan/placement.h"

namespace flakecov {

// Start-up code has no caller to hand a change to. So its changes reach the whole program, but for those of a test's
// registration, which belong to that test.
class StartUpChanges {
 public:
  // Pairs the items of both sides, so call it before the pairs are compared.
  StartUpChanges(const Side& base, const Side& head, Pairing& pairing, Describer& describer);

  // Before the placement settles. With `everything`, all items count as changed for that reason.
  void hand_up_built_variables(Placement& placement, const Change* everything);
  // After it has.
  void report(const Placement& placement, Findings& findings);
  // Whether any item came, went, moved or changed.
  bool has_any(const Placement& placement);

 private:
  struct Entry {
    StartUpItem item;
    SymbolPair* pair = nullptr;  // null if the item is on one side only
    bool is_removed = false;
    bool is_out_of_order = false;
    const StartUpItem* old = nullptr;
    bool changes_suite = false;
  };

  void find_moved_inline_variables();
  void find_tests_in_other_suites();
  std::optional<Change> change_of(const Entry& entry, const Placement& placement);
  void bind_to_test(const StartUpItem& item, const Change& change, Findings& findings);

  const Side& head_;
  Pairing& pairing_;
  Describer& describer_;
  const std::vector<StartUpItem> old_items_;
  std::vector<Entry> entries_;
};

}  // namespace flakecov
