#include "instrument/pass/plan/describer.h"

#include "instrument/objects/symbol_names.h"

namespace flakecov {
namespace {

std::string name_of(const llvm::GlobalValue& symbol) { return readable_name(symbol.getName().str()); }

std::string what_differs(const Point& point) {
  using namespace llvm;
  if (point.base->getOpcode() != point.head->getOpcode()) return "it does other things";
  if (isa<LandingPadInst>(point.head)) return "exceptions from it are handled differently";
  if (isa<LoadInst, GetElementPtrInst>(point.head)) return "it reads another place or type";
  const auto* call = dyn_cast<CallBase>(point.head);
  if (call == nullptr) return "a constant, type or layout that it uses differs";
  const auto* was = cast<CallBase>(point.base)->getCalledFunction();
  const auto* is = call->getCalledFunction();
  if (was == nullptr || is == nullptr) return "a call in it differs";
  if (was->getName() == is->getName()) return "its call of " + name_of(*is) + " differs";
  return "it calls " + name_of(*is) + " where it called " + name_of(*was);
}

}  // namespace

Change Describer::at(const Place& place, std::string kind, std::string detail, bool weak) const {
  if (!session_.is_ours(place.file)) return {"", 0, std::move(kind), std::move(detail), weak};
  return {session_.display_path(place.file), place.line, std::move(kind), std::move(detail), weak};
}

Place Describer::place_of(const llvm::GlobalValue& symbol, const llvm::Instruction* inside) {
  const bool is_old = symbol.getParent() == base_.module.get();
  const Definition* definition = (is_old ? base_ : head_).definition_of(&symbol);
  const Place place = definition != nullptr && definition->is_ours ? definition->place : places_.place_of(inside);
  if (is_old) return view_.head_place(place);
  const int last = definition != nullptr ? definition->last_line : place.line;
  return {place.file, view_.edited_line(place.file, place.line, last).value_or(place.line)};
}

Place Describer::place_of(const SymbolPair& pair, const Point& point) {
  Place place = places_.place_of(point.head);
  if (!place.file.empty()) return place;
  return point.statement != no_site ? head_.sites[point.statement].place : place_of(*pair.head);
}

Change Describer::symbol(const llvm::GlobalValue& symbol, const std::string& what, bool weak) {
  const char* kind = weak ? "edit" : llvm::isa<llvm::Function>(symbol) ? "function" : "class";
  return at(place_of(symbol), kind, name_of(symbol) + " " + what, weak);
}

// A label makes no instruction of its own.
std::optional<Place> Describer::edited_label(const llvm::GlobalValue& function) const {
  const Definition* definition = head_.definition_of(&function);
  if (definition == nullptr) return std::nullopt;
  for (const auto& [line, text] : view_.edited_lines(definition->place.file)) {
    const std::set<std::string> words = identifiers_in(text);
    const bool is_label = words.contains("case") || words.contains("default") || words.contains("catch");
    if (is_label && definition->place.line <= line && line <= definition->last_line)
      return Place{definition->place.file, line};
  }
  return std::nullopt;
}

// A guess for people, by the names on the line.
std::string Describer::edit_behind(const Place& place) {
  if (!edited_names_) edited_names_ = edited_names(head_, view_);
  const auto [text, is_new] = texts_.try_emplace(place.file);
  if (is_new) text->second = view_.read(place.file);
  const auto lines = lines_of(text->second);
  if (place.line < 1 || place.line > std::ssize(lines)) return {};
  for (const std::string& name : identifiers_in(lines[place.line - 1])) {
    if (const auto edited = edited_names_->find(name); edited != edited_names_->end()) {
      return "; see `" + name + "` at " + session_.display_path(edited->second.file) + ":" +
             std::to_string(edited->second.line);
    }
  }
  return {};
}

Change Describer::difference(const SymbolPair& pair, const Difference& difference) {
  const Point& point = difference.point;
  const Place is = place_of(pair, point);
  if (difference.moved_only) return at(is, "moved-line", "a line number or file name that it uses has moved", true);
  if (point.head == nullptr) {
    return symbol(*pair.head,
                  llvm::isa<llvm::Function>(pair.head) ? "has another type or other attributes" : "has changed");
  }
  if (view_.edited_line(is.file, is.line, is.line)) return at(is, "statement", "edited");
  const Place was = places_.place_of(point.base);
  if (const Hunk* hunk = view_.hunk_at_base(was)) {
    return at(view_.head_place(was), "statement", hunk->head_count == 0 ? "code was removed here" : "edited");
  }
  if (point.statement != no_site) {
    const Site& site = head_.sites[point.statement];
    if (const auto line = view_.edited_line(site.place.file, site.place.line, site.last_line)) {
      return at({site.place.file, *line}, "statement", "edited");
    }
  }
  if (!session_.is_ours(is.file)) return symbol(*pair.head, "has changed");
  const std::string behind = edit_behind(is);
  if (const auto label = behind.empty() ? edited_label(*pair.head) : std::nullopt) {
    return at(*label, "statement", "edited, which changes how line " + std::to_string(is.line) + " is reached");
  }
  return at(is, "statement", "not edited, but " + what_differs(point) + behind);
}

Change Describer::reached_from(Change change, const Reference& reference) {
  if (!change.file.empty()) return change;
  return at(place_of(*reference.user, reference.point), change.weak ? change.kind : "class", change.detail,
            change.weak);
}

}  // namespace flakecov
