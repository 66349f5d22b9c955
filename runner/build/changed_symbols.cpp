#include "runner/build/changed_symbols.h"

#include <algorithm>

#include "runner/build/entry_probed_links.h"

namespace flakecov {

SymbolChanges changed_symbols(const BuildRecords& records, const Session& session, SymbolChanges from_links) {
  if (session.compares_machine_code()) return symbols_between_links(records, session, std::move(from_links));
  SymbolChanges symbols = std::move(from_links);
  for (const BuiltUnit& unit : records.units()) {
    // A unit that is not linked yet may be when the test command runs.
    if (!unit.fits_change(session) || !(unit.is_linked || BuildRecords::is_intact(unit))) continue;
    for (const auto& [name, news] : unit.findings.exported) {
      // A copy that was inlined away cannot be the one that the linker keeps.
      if (news.mergeable && news.sites.empty() && !records.symbols_of(unit.unit.output).defines(name)) continue;
      const auto tests_for_it = [&, &name = name](const BuiltUnit& other) {
        return records.symbols_of(other.unit.output).needs_weakly(name);
      };
      if (news.only_exists && std::ranges::none_of(records.units(), tests_for_it)) continue;
      if (is_news_to(news, symbols, name)) symbols[name] = news;
    }
  }
  // A symbol of a library or a plug-in may also be looked up by name.
  for (const BuiltLink& link : records.links()) {
    if (!link.exports_symbols()) continue;
    for (const BuiltUnit* unit : link.units) {
      for (const auto& [name, news] : unit->findings.exported) {
        if (news.mergeable || !unit->fits_change(session)) continue;
        for (const char* lookup : name_lookups) {
          if (is_news_to(news, symbols, lookup)) symbols[lookup] = news;
        }
      }
    }
  }
  return symbols;
}

const SymbolChange* overlooked_symbol(const BuiltUnit& unit, const SymbolChanges& symbols,
                                      const BuildRecords& records) {
  const Findings& findings = unit.findings;
  if (unit.unit.kind == UnitKind::precompiled_header || !findings.doubts.empty()) return nullptr;
  for (const auto& [name, news] : symbols) {
    if (!is_news_to(news, findings.applied, name) || !is_news_to(news, findings.exported, name)) continue;
    const bool uses = !news.sites.empty() ? records.symbols_of(unit.unit.output).defines(name)
                      : findings.compared ? findings.relies_on.contains(std::hash<std::string>()(name))
                                          : records.symbols_of(unit.unit.output).mentions(name);
    // An object that Make has deleted cannot be asked.
    if (uses || (!findings.compared && unit.is_linked && !fs::exists(unit.unit.output))) return &news;
  }
  return nullptr;
}

}  // namespace flakecov
