#include "instrument/records/findings.h"

namespace flakecov {

bool is_news_to(const SymbolChange& news, const SymbolChanges& known, const std::string& name) {
  const auto found = known.find(name);
  if (found == known.end()) return true;
  const SymbolChange& old = found->second;
  return (old.is_probed && !news.is_probed) || (old.only_exists && !news.only_exists) ||
         (old.change.weak && !news.change.weak);
}

bool add_symbol_change(SymbolChanges& known, const std::string& name, const SymbolChange& news) {
  if (!is_news_to(news, known, name)) return false;
  const auto [entry, is_new] = known.try_emplace(name, news);
  SymbolChange& old = entry->second;
  if (old.change.weak && !news.change.weak) old.change = news.change;
  old.is_probed &= news.is_probed;
  old.only_exists &= news.only_exists;
  old.mergeable &= news.mergeable;
  return true;
}

}  // namespace flakecov
