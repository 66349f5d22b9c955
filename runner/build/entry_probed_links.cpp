#include "runner/build/entry_probed_links.h"

#include <algorithm>

#include "instrument/records/object_change.h"

namespace flakecov {
namespace {

// Without probes of its own for that.
bool uses(const BuiltUnit& unit, const std::string& name, const SymbolChange& news, const BuildRecords& records) {
  if (unit.unit.kind == UnitKind::precompiled_header || !is_news_to(news, unit.findings.exported, name)) return false;
  // An object that Make has deleted cannot be asked.
  if (!fs::exists(unit.unit.output)) return true;
  const SymbolTable& table = records.symbols_of(unit.unit.output);
  return news.only_exists ? table.needs_weakly(name) : news.is_probed ? table.defines(name) : table.mentions(name);
}

// A link follows the changes in its own objects, but for new functions.
bool has_followed(const BuiltLink& link, const std::string& name, const SymbolChange& news) {
  return !is_news_to(news, link.imported, name) ||
         (!news.only_exists && !is_news_to(news, link.findings.exported, name));
}

}  // namespace

void note_object_changes(const BuildRecords& records, const Session& session, const StateFolder& state) {
  std::set<std::string> outdated;
  std::error_code missing;
  for (const fs::path& folder : {state.object_changes(), state.split_objects()}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) outdated.insert(entry.path());
  }
  for (const BuiltUnit& built : records.units()) {
    outdated.erase(state.split_objects() / built.object_identity);
    const auto change = built.fits_change() ? object_change_of(built, built.change, session) : std::nullopt;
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

SymbolChanges exported_by(const BuiltLink& link, const BuildRecords& records) {
  SymbolChanges symbols = link.findings.exported;
  for (const BuiltUnit* unit : link.units) {
    for (const auto& [name, news] : unit->findings.exported) {
      // A copy that was inlined away cannot be the one that the linker keeps.
      if (unit->fits_change() && (!news.mergeable || records.symbols_of(unit->unit.output).defines(name)))
        add_symbol_change(symbols, name, news);
    }
  }
  return symbols;
}

void add_symbols_between_links(const BuildRecords& records, const Session& session, SymbolChanges& symbols) {
  const auto add_if_used = [&](const std::string& name, const SymbolChange& news, const auto& by) {
    const auto is_user = [&](const BuiltLink& link) {
      return by(link) && !has_followed(link, name, news) &&
             std::ranges::any_of(link.units, [&](auto* unit) { return uses(*unit, name, news, records); });
    };
    if (is_news_to(news, symbols, name) && std::ranges::any_of(records.links(), is_user))
      add_symbol_change(symbols, name, news);
  };
  for (const BuiltLink& link : records.links()) {
    if (!fits_change(link, session)) continue;
    for (const auto& [name, news] : exported_by(link, records)) {
      add_if_used(name, news,
                  [&](const BuiltLink& user) { return &user == &link || link.is_shared() || user.is_shared(); });
      if (news.mergeable || !link.exports_symbols()) continue;
      for (const char* lookup : name_lookups) add_if_used(lookup, {news.change}, [](const BuiltLink&) { return true; });
    }
  }
}

OverlookedChanges overlooked_changes(const BuiltLink& link, const SymbolChanges& symbols, const BuildRecords& records) {
  OverlookedChanges overlooked;
  for (const SymbolChanges* changed : {&symbols, &link.imported, &link.findings.exported}) {
    for (const auto& [name, news] : *changed) {
      const bool is_followed = changed != &symbols || has_followed(link, name, news);
      for (const BuiltUnit* unit : link.units) {
        const bool is_readable = !unit->unit.fingerprints.empty();
        if ((is_followed && is_readable) || !uses(*unit, name, news, records)) continue;
        overlooked.changes.insert(news.change);
        overlooked.can_be_probed |= is_readable;
      }
    }
  }
  return overlooked;
}

}  // namespace flakecov
