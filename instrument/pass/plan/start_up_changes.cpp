#include "instrument/pass/plan/start_up_changes.h"

namespace flakecov {

StartUpChanges::StartUpChanges(const Side& base, const Side& head, Pairing& pairing, Describer& describer)
    : head_(head), pairing_(pairing), describer_(describer), old_items_(start_up_items(base, pairing)) {
  std::multimap<std::string, size_t> unpaired;
  for (size_t i = 0; i < old_items_.size(); ++i) unpaired.emplace(old_items_[i].identity, i);

  std::array<size_t, 2> latest_by_kind{};  // registrations are ordered among themselves, as is the rest
  for (StartUpItem& item : start_up_items(head, pairing)) {
    Entry& entry = entries_.emplace_back(Entry{std::move(item)});
    const auto old = unpaired.lower_bound(entry.item.identity);
    if (old == unpaired.end() || old->first != entry.item.identity) continue;
    entry.pair = &pairing.pair(*old_items_[old->second].symbol, *entry.item.symbol);
    entry.old = &old_items_[old->second];
    if (!entry.item.identity.starts_with("unordered")) {
      size_t& latest = latest_by_kind[entry.item.registers_test ? 1 : 0];
      entry.is_out_of_order = old->second < latest;
      latest = std::max(latest, old->second);
    }
    unpaired.erase(old);
  }
  find_moved_inline_variables();
  find_tests_in_other_suites();
  for (const auto& [identity, index] : unpaired) entries_.push_back({.item = old_items_[index], .is_removed = true});
}

void StartUpChanges::find_tests_in_other_suites() {
  std::map<const StartUpItem*, const StartUpItem*> old_suites;
  const StartUpItem* suite = nullptr;
  for (const StartUpItem& item : old_items_) old_suites[&item] = suite = item.sets_suite ? &item : suite;
  suite = nullptr;
  for (Entry& entry : entries_) {
    if (entry.item.sets_suite) suite = entry.old != nullptr ? entry.old : &entry.item;
    entry.changes_suite = entry.item.registers_test && entry.old != nullptr && old_suites.at(entry.old) != suite;
  }
}

void StartUpChanges::find_moved_inline_variables() {
  const auto is_placed = [](const Entry& entry) {
    return entry.old != nullptr && entry.old->definition != 0 && entry.item.definition != 0 &&
           !entry.item.registers_test;
  };
  for (Entry& entry : entries_) {
    if (!entry.item.is_inline || !is_placed(entry)) continue;
    for (Entry& other : entries_) {
      if (!is_placed(other)) continue;
      const bool was_before = is_defined_before(*other.old, *entry.old);
      if (was_before == is_defined_before(other.item, entry.item)) continue;
      (was_before ? entry : other).is_out_of_order = true;
    }
  }
}

std::optional<Change> StartUpChanges::change_of(const Entry& entry, const Placement& placement) {
  const Change* handed_up = entry.pair != nullptr ? placement.handed_up(*entry.pair) : nullptr;
  const bool is_reordered = entry.is_out_of_order && !entry.item.registers_test;
  if (entry.changes_suite)
    return describer_.at(describer_.place_of(*entry.item.symbol, entry.item.located), "function",
                         "it is in another suite");
  if (handed_up != nullptr && !handed_up->file.empty() && !(handed_up->weak && is_reordered)) return *handed_up;
  if (entry.pair != nullptr && handed_up == nullptr && !is_reordered) return std::nullopt;
  const Place place = describer_.place_of(*entry.item.symbol, entry.item.located);
  if (handed_up != nullptr && !is_reordered)
    return describer_.at(place, handed_up->kind, handed_up->detail, handed_up->weak);
  return describer_.at(place, "start-up", entry.is_removed ? "removed" : is_reordered ? "moved" : "new");
}

void StartUpChanges::hand_up_built_variables(Placement& placement, const Change* everything) {
  for (const Entry& entry : entries_) {
    if (everything != nullptr && entry.pair != nullptr) placement.hand_up(*entry.pair, *everything);
  }
  placement.settle();
  for (const Entry& entry : entries_) {
    const llvm::GlobalValue* built = entry.item.only_builds;
    if (built != nullptr && entry.is_removed) built = head_.module->getNamedValue(built->getName());
    SymbolPair* variable = built != nullptr ? pairing_.pair_of(built) : nullptr;
    if (const auto change = variable != nullptr ? change_of(entry, placement) : std::nullopt) {
      placement.hand_up(*variable, *change);
    }
  }
  placement.settle();
}

void StartUpChanges::bind_to_test(const StartUpItem& item, const Change& change, Findings& findings) {
  const Place place = pairing_.moved_text().place_of(item.located);
  TestBinding binding{change, place.file, place.line, place.line};
  for (const MacroUse& use : head_.macro_uses) {
    if (use.place.file != place.file || place.line < use.place.line || place.line > use.last_line) continue;
    binding.first_line = std::min(binding.first_line, use.place.line);
    binding.last_line = std::max(binding.last_line, use.last_line);
    // GoogleTest reports such cases at the lines of their bodies.
    if (use.name.starts_with("INSTANTIATE_") && use.arguments.size() == 2) {
      binding.name_prefix = (use.arguments[0].empty() ? "" : use.arguments[0] + "/") + use.arguments[1];
    }
  }
  findings.bindings.insert(binding);
}

bool StartUpChanges::has_any(const Placement& placement) {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    const auto change = change_of(entry, placement);
    return entry.is_out_of_order || (change && change->kind != "moved-line");
  });
}

void StartUpChanges::report(const Placement& placement, Findings& findings) {
  for (const Entry& entry : entries_) {
    auto change = change_of(entry, placement);
    if (!entry.item.registers_test) {
      if (!change) continue;
      // The readers of the variable have probes, so all that is left is that building it might fail.
      change->weak |= entry.item.only_builds != nullptr;
      change->kind = "start-up";
      change->detail = "in code that runs before main or at exit: " + change->detail;
      findings.program_changes.insert(*change);
    } else if (entry.is_removed || entry.is_out_of_order) {
      findings.program_changes.insert(describer_.at(describer_.place_of(*entry.item.symbol, entry.item.located),
                                                    "test-order", "a test was removed or moved", true));
    }
    if (entry.item.registers_test && !entry.is_removed && change && change->kind != "moved-line") {
      if (entry.pair == nullptr) change = Change{change->file, change->line, "function", "a new test"};
      bind_to_test(entry.item, *change, findings);
    }
  }
}

}  // namespace flakecov
