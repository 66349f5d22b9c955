#include "runner/build/entry_probed_links.h"

#include <algorithm>

#include "instrument/records/object_change.h"

namespace flakecov {
namespace {

bool uses(const BuiltUnit& unit, const std::string& name, const SymbolChange& news, const BuildRecords& records) {
  const SymbolTable& table = records.symbols_of(unit.unit.output);
  // An object that Make has deleted cannot be asked.
  return (news.only_exists ? table.needs_weakly(name) : table.mentions(name)) || !fs::exists(unit.unit.output);
}

}  // namespace

void note_object_changes(const BuildRecords& records, const Session& session, const StateFolder& state) {
  std::set<std::string> outdated;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(state.object_changes(), missing))
    outdated.insert(entry.path());
  for (const BuiltUnit& built : records.units()) {
    const auto change = object_change_of(built, built.change, session);
    if (!change) continue;
    const fs::path path = state.object_changes() / change->name();
    if (outdated.erase(path) == 0 || !load_record<ObjectChange>(path)) save_record(path, *change);
  }
  for (const std::string& path : outdated) fs::remove(path);
}

bool fits_change(const BuiltLink& link, const Session& session) {
  const auto is_heeded = [&](const BuiltUnit* built) {
    const auto change = object_change_of(*built, built->change, session);
    return !change || link.object_changes.contains(change->name());
  };
  return !link.observed || ((link.change_id.empty() || link.change_id == session.change_id) &&
                            std::ranges::all_of(link.units, is_heeded));
}

SymbolChanges symbols_between_links(const BuildRecords& records, const Session& session, SymbolChanges resolved_anew) {
  SymbolChanges symbols = std::move(resolved_anew);
  const auto is_used = [&](const std::string& name, const SymbolChange& news, const auto& by) {
    return std::ranges::any_of(records.links(), [&](const BuiltLink& link) {
      return by(link) && std::ranges::any_of(link.units, [&](auto* unit) { return uses(*unit, name, news, records); });
    });
  };
  for (const BuiltLink& link : records.links()) {
    if (!fits_change(link, session)) continue;
    for (const auto& [name, news] : link.findings.exported) {
      const auto can_see_it = [&, &news = news](const BuiltLink& other) {
        return &other == &link ? news.only_exists : link.is_shared() || other.is_shared();
      };
      if (is_used(name, news, can_see_it)) add_symbol_change(symbols, name, news);
      for (const char* lookup : name_lookups) {
        const SymbolChange found{news.change};
        if (news.mergeable || !link.exports_symbols() || !is_news_to(found, symbols, lookup)) continue;
        if (is_used(lookup, found, [](const BuiltLink&) { return true; })) symbols[lookup] = found;
      }
    }
  }
  return symbols;
}

std::set<Change> overlooked_changes(const BuiltLink& link, const SymbolChanges& symbols, const BuildRecords& records,
                                    bool unreadable) {
  std::set<Change> changes;
  for (const SymbolChanges* changed : {&symbols, &link.findings.exported}) {
    for (const auto& [name, news] : *changed) {
      SymbolChanges heeded;
      if (const auto applied = link.findings.applied.find(name); applied != link.findings.applied.end())
        heeded.insert(*applied);
      const bool is_heeded = changed != &symbols || !add_symbol_change(heeded, name, news);
      const auto is_blind_user = [&, &name = name, &news = news](const BuiltUnit* unit) {
        return unit->unit.fingerprints.empty() == unreadable && uses(*unit, name, news, records);
      };
      if ((unreadable || !is_heeded) && std::ranges::any_of(link.units, is_blind_user)) changes.insert(news.change);
    }
  }
  return changes;
}

}  // namespace flakecov
