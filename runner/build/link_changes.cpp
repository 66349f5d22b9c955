#include "runner/build/link_changes.h"

#include <algorithm>

#include "instrument/records/link_flags.h"
#include "instrument/records/object_change.h"
#include "instrument/records/pass_job.h"
#include "support/hash.h"

namespace flakecov {
namespace {

// Without what changes neither what the program does nor how it is loaded.
Words behavioural_flags(const Words& given, bool with_run_path) {
  Words flags;
  for (std::string& flag : split_link_flags(given)) {
    const bool is_run_path = flag.starts_with("-rpath");
    if (names_side_file(flag) || flag.starts_with("--build-id") || flag.starts_with("--warn-") ||
        flag.starts_with("--no-warn-") || flag.ends_with("-fatal-warnings") || (is_run_path && !with_run_path)) {
      continue;
    }
    // CMake pads the run path, to make room for the installed one.
    if (is_run_path) flag.erase(flag.find_last_not_of(':') + 1);
    flags.push_back(flag.starts_with("-soname=") ? without_version(flag) : flag);
  }
  return flags;
}

// The smaller of two sets of elements whose removal leaves the rest in order.
std::vector<size_t> displaced(const std::vector<size_t>& old_positions) {
  std::vector<size_t> late;
  std::vector<size_t> early;
  size_t highest = 0;
  size_t lowest = SIZE_MAX;
  for (size_t i = 0, j = old_positions.size(); j-- > 0; ++i) {
    if (old_positions[i] < highest) late.push_back(i);
    if (old_positions[j] > lowest) early.push_back(j);
    highest = std::max(highest, old_positions[i]);
    lowest = std::min(lowest, old_positions[j]);
  }
  return late.size() < early.size() ? late : early;
}

}  // namespace

Doubt lacking_fingerprints(const std::string& source, bool lacks_its_own) {
  if (lacks_its_own) {
    return {"no-fingerprints", "the object of " + source + " holds no machine code that flakecov can read",
            "Build for x86-64 or AArch64 without link-time optimisation, or let Clang compare it: use the default "
            "granularity, and no launcher but a compiler cache."};
  }
  return {"no-fingerprints", "the base has no record of the machine code of " + source,
          "Record a run at a newer commit, which then serves as the base."};
}

bool is_known_outside(const std::string& symbol, const BuiltLink& link, const BuildRecords& records) {
  return std::ranges::any_of(link.others, [&](const OtherInput& other) {
    return !other.hash.empty() && records.symbols_of(other.file()).mentions(symbol);
  });
}

LinkChanges::LinkChanges(const Manifest& base, const BuildRecords& records, const Session& session,
                         const StateFolder& state)
    : records_(records), session_(session), state_(state), base_is_whole_(base.is_whole()) {
  for (const ManifestLink& link : base.links) old_links_[without_version(link.output)] = &link;
  for (const Unit& unit : base.units) old_units_[unit.source] = &unit;
}

void LinkChanges::compare(const BuiltLink& link, Module& module, SymbolChanges& symbols) {
  const std::string name = fs::path(link.output).filename();
  const auto old = old_links_.find(without_version(link.output));
  if (old == old_links_.end()) return module.changes.push_back({"", 0, "link", name + " was not built at the base"});
  const Change flags{"", 0, "flags", name + " is linked with other flags"};
  if (behavioural_flags(old->second->flags, base_is_whole_) != behavioural_flags(link.flags, base_is_whole_)) {
    module.changes.push_back(flags);
  } else if (base_is_whole_ && old->second->flags != link.flags) {
    module.file_changes.push_back(flags);
  }
  if (base_is_whole_ && old->second->edits != link.edits) {
    module.changes.push_back({"", 0, "link", name + " is edited after its link, and not as at the base"});
  }
  for (const auto& [facts, others, when] : {std::tuple(&link.loading, &old->second->loading, " now "),
                                            std::tuple(&old->second->loading, &link.loading, " no longer ")}) {
    for (const std::string& fact : *facts) {
      if (!others->empty() && std::ranges::count(*others, fact) == 0)
        module.changes.push_back({"", 0, "link", name + when + fact, true});
    }
  }
  compare_others(*old->second, link, module);
  compare_units(*old->second, link, module, symbols);
}

void LinkChanges::compare_others(const ManifestLink& old, const BuiltLink& link, Module& module) const {
  const auto report = [&](const std::string& path, const std::string& what) {
    const bool is_object = path.ends_with(".o") || path.ends_with(".o)");
    if (!session_.is_ours(path)) {
      module.changes.push_back({path, 0, "system-library", what, true});
    } else if (is_object && !session_.changed.contains(path)) {
      module.doubts.push_back({"unseen-object",
                               session_.display_path(path) + " " + what + ", and was not compiled through flakecov-cc",
                               "If it is C or C++, let the build find its compiler on PATH or in CC and CXX."});
    } else {
      module.changes.push_back({session_.display_path(path), 0, "link", what});
    }
  };
  std::map<std::string, std::set<std::string>> was;
  std::map<std::string, std::set<std::string>> is;
  for (const OtherInput& input : old.others) was[without_version(input.path)].insert(input.hash);
  for (const OtherInput& input : link.others) is[without_version(input.path)].insert(input.hash);
  for (const auto& [path, hashes] : is) {
    if (!was.contains(path) || was[path] != hashes)
      report(path, was.contains(path) ? "has changed" : "is newly linked");
  }
  for (const auto& [path, hashes] : was) {
    if (!is.contains(path)) report(path, "is no longer linked");
  }
  compare_library_order(old, link, module);
}

// The order of two libraries matters where both define a symbol that the program uses.
void LinkChanges::compare_library_order(const ManifestLink& old, const BuiltLink& link, Module& module) const {
  std::map<std::string, size_t> old_positions;
  for (const OtherInput& input : old.others)
    old_positions.try_emplace(without_version(input.path), old_positions.size());
  const auto is_used = [&](const std::string& symbol) {
    return std::ranges::any_of(link.units,
                               [&](auto* unit) { return records_.symbols_of(unit->unit.output).mentions(symbol); });
  };
  for (auto first = link.others.begin(); first != link.others.end(); ++first) {
    for (auto second = first + 1; second != link.others.end(); ++second) {
      const auto was_first = old_positions.find(without_version(first->path));
      const auto was_second = old_positions.find(without_version(second->path));
      if (was_first == old_positions.end() || was_second == old_positions.end() ||
          was_first->second <= was_second->second)
        continue;
      const SymbolTable& one = records_.symbols_of(first->file());
      const SymbolTable& other = records_.symbols_of(second->file());
      const bool are_ours = session_.is_ours(first->path) && session_.is_ours(second->path);
      // One library of ours may use a symbol of another, and their start-up code runs in their order.
      if (are_ours || std::ranges::any_of(one.sole_definitions(), [&](const auto& symbol) {
            return other.defines(symbol) && is_used(symbol);
          })) {
        return module.changes.push_back({"", 0, "link", "its libraries are linked in another order", true});
      }
    }
  }
}

void LinkChanges::compare_units(const ManifestLink& old, const BuiltLink& link, Module& module,
                                SymbolChanges& symbols) {
  std::multimap<std::string, size_t> unmatched;
  for (size_t i = 0; i < old.sources.size(); ++i) unmatched.emplace(old.sources[i], i);
  std::vector<const BuiltUnit*> kept;
  std::vector<size_t> old_positions;
  for (const BuiltUnit* unit : link.units) {
    if (!unit->change.base) continue;  // a new unit has its own probes
    const auto match = unmatched.lower_bound(unit->change.base->source);
    if (match == unmatched.end() || match->first != unit->change.base->source) {
      add_newcomer(*unit, false, link, module, symbols);
    } else {
      kept.push_back(unit);
      old_positions.push_back(match->second);
      unmatched.erase(match);
    }
  }
  for (const auto& [source, position] : unmatched) add_removed(source, link, module, symbols);
  for (const size_t index : displaced(old_positions)) add_newcomer(*kept[index], true, link, module, symbols);
}

void LinkChanges::add_removed(const std::string& source, const BuiltLink& link, Module& module,
                              SymbolChanges& symbols) {
  const Change change{session_.display_path(source), 0, "link", "is no longer linked"};
  const auto old = old_units_.find(source);
  if (old == old_units_.end() || old->second->kind != UnitKind::source) return module.changes.push_back(change);
  add_start_up(*old->second, "is no longer linked, and has start-up code", false, module);
  for (const auto& [symbol, news] : survey(*old->second).exported) {
    const bool is_still_used = std::ranges::any_of(link.units, [&, &symbol = symbol](const BuiltUnit* unit) {
      return records_.symbols_of(unit->unit.output).mentions(symbol);
    });
    if (is_still_used || link.is_shared()) symbols[symbol] = {change};
    module.symbol_changes.push_back(change);
    if (is_known_outside(symbol, link, records_)) module.changes.push_back(change);
  }
}

// A unit that has not changed matters if it acts by itself, or if its definitions now win over others.
void LinkChanges::add_newcomer(const BuiltUnit& unit, bool only_moved, const BuiltLink& link, Module& module,
                               SymbolChanges& symbols) {
  const std::string what = only_moved ? "is linked in another order" : "is newly linked";
  const Change change{session_.display_path(unit.unit.source), 0, "link", what};
  const SymbolTable& own = records_.symbols_of(unit.unit.output);
  std::set<std::string> definitions = own.sole_definitions();
  if (own.may_act_alone() && unit.unit.kind != UnitKind::source) return module.changes.push_back(change);
  if (own.may_act_alone()) {
    add_start_up(*unit.change.base, what + ", and has start-up code", only_moved, module);
    for (const auto& [symbol, news] : survey(*unit.change.base).exported) definitions.insert(symbol);
  }
  for (const std::string& symbol : definitions) {
    const auto competes = [&](const BuiltUnit* other) {
      const SymbolTable& table = records_.symbols_of(other->unit.output);
      return other != &unit && (table.defines(symbol) || (!only_moved && table.needs_weakly(symbol)));
    };
    const auto library_defines = [&](const OtherInput& other) {
      return !only_moved && other.hash.empty() && records_.symbols_of(other.path).defines(symbol);
    };
    if (std::ranges::any_of(link.units, competes) || std::ranges::any_of(link.others, library_defines))
      symbols[symbol] = {change};
    if (!only_moved && is_known_outside(symbol, link, records_)) module.changes.push_back(change);
  }
}

void LinkChanges::add_start_up(const Unit& unit, const std::string& what, bool weak, Module& module) {
  const Findings& findings = survey(unit);
  module.doubts.insert(module.doubts.end(), findings.doubts.begin(), findings.doubts.end());
  for (Change change : findings.program_changes) {
    // A variable that only builds itself matters to nothing but its readers.
    if (change.weak && change.kind == "start-up" && !weak) continue;
    change.weak |= weak;
    if (change.kind != "test-order") change.detail = what;
    change.file = session_.display_path(unit.source);
    change.line = 0;
    module.changes.push_back(change);
  }
}

Findings LinkChanges::survey_fingerprints(const Unit& unit) const {
  const auto table = load_fingerprints(unit.fingerprints, state_);
  if (!table) return {.doubts = {lacking_fingerprints(session_.display_path(unit.source), false)}};
  Findings findings;
  for (const FingerprintTable::Named& named : table->named()) {
    named.is_root ? void(findings.program_changes.insert({.kind = "start-up"})) : void(findings.exported[named.name]);
  }
  return findings;
}

const Findings& LinkChanges::survey(const Unit& unit) {
  const auto [entry, is_new] = surveys_.try_emplace(unit.source);
  if (!is_new) return entry->second;
  if (session_.granularity == Granularity::function) return entry->second = survey_fingerprints(unit);
  const fs::path kept = state_.path() / "surveys" / hash_text(session_.base + unit.source);
  if (auto known = load_record<Findings>(kept)) return entry->second = std::move(*known);

  // The compiler and its flags are those of a unit of this build, since nothing from the store may be run.
  PassRequest request{.state = state_.path(), .base = unit, .changed_inputs = unit.generated};
  const auto likeness = [&](const BuiltUnit& other) {
    return std::pair(other.unit.language == unit.language, other.unit.codegen_flags == unit.codegen_flags);
  };
  const auto model = std::ranges::max_element(records_.units(), {}, likeness);
  const bool has_model = model != records_.units().end() && likeness(*model).first;
  request.base->language = unit.language == "c" ? "c" : "c++";
  request.base->compiler = has_model ? model->unit.compiler : "cc";
  request.base->codegen_flags = has_model ? model->unit.codegen_flags : Words{};
  entry->second = run_pass(request).findings;
  if (!entry->second.doubts.empty() && !unit.fingerprints.empty()) entry->second = survey_fingerprints(unit);
  if (entry->second.doubts.empty()) save_record(kept, entry->second);
  return entry->second;
}

}  // namespace flakecov
