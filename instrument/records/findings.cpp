#include "instrument/records/findings.h"

namespace flakecov {

bool is_news_to(const SymbolChange& news, const SymbolChanges& known, const std::string& name) {
  const auto old = known.find(name);
  return old == known.end() || (news.sites.empty() && !old->second.sites.empty()) ||
         (!news.change.weak && old->second.change.weak);
}

bool add_symbol_change(SymbolChanges& known, const std::string& name, const SymbolChange& news) {
  const auto old = known.find(name);
  const bool reaches_more = old != known.end() && old->second.only_exists && !news.only_exists;
  if (!reaches_more && !is_news_to(news, known, name)) return false;
  known[name] = news;
  return true;
}

}  // namespace flakecov
