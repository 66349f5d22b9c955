#pragma once

#include "instrument/pass/compare/pairing.h"
#include "instrument/pass/plan/edited_names.h"

namespace flakecov {

// Puts differences into words and lines for people. A change inside a system header has no file until it has been
// handed up to code of ours.
class Describer {
 public:
  Describer(const Side& base, const Side& head, const BaseFiles& view, const Session& session, MovedText& places)
      : base_(base), head_(head), view_(view), session_(session), places_(places) {}

  Change difference(const SymbolPair& pair, const Difference& difference);
  // `what` completes "NAME ...".
  Change symbol(const llvm::GlobalValue& symbol, const std::string& what, bool weak = false);
  // The same change as seen from a user of the symbol that could take no probe.
  Change reached_from(Change change, const Reference& reference);
  Change at(const Place& place, std::string kind, std::string detail, bool weak = false) const;

  // In the head, also for a symbol or an instruction of the base.
  Place place_of(const llvm::GlobalValue& symbol, const llvm::Instruction* inside = nullptr);

 private:
  Place place_of(const SymbolPair& pair, const Point& point);
  std::optional<Place> edited_label(const llvm::GlobalValue& function) const;
  std::string edit_behind(const Place& place);

  const Side& base_;
  const Side& head_;
  const BaseFiles& view_;
  const Session& session_;
  MovedText& places_;
  std::optional<EditedNames> edited_names_;
  std::map<std::string, std::string> texts_;
};

}  // namespace flakecov
