#include "instrument/pass/screen/plain_bodies.h"

#include <llvm/ADT/STLExtras.h>

#include "instrument/pass/compare/known_functions.h"
#include "instrument/pass/screen/inert.h"

namespace flakecov {
namespace {

bool may_hold_lambda(Declaration body) {
  const auto opens_lambda = [](const RawToken& before, const RawToken& token) {
    return token.text == "[" && !before.is_name && !is_one_of(before, {"]", "delete"});
  };
  return std::adjacent_find(body.begin(), body.end(), opens_lambda) != body.end();
}

// What stands before the body, if nothing outside the function can depend on that body.
std::optional<size_t> head_of_plain_function(Declaration function, Declaration scope) {
  // `Type<sizeof(int)> name{1};` is cut like a function, and its semicolon is left over.
  const bool is_cut_short = function.end() != scope.end() && function.end()->text == ";";
  if (function.back().text != "}" || is_cut_short) return std::nullopt;
  size_t open = 0;
  while (past_brackets(function, open) < function.size()) open = past_brackets(function, open);
  const Declaration head = function.take_front(open);
  const Declaration body = function.drop_front(open);
  const auto is_pragma = [](const RawToken& token) { return token.text.starts_with("#"); };
  if (!holds(head, {"("}) || holds(head, {"template", "constexpr", "consteval", "auto", "catch", "extern"}) ||
      holds(function, {"class", "struct", "union", "enum", "<:"}) || holds(body, {"extern"}) || may_hold_lambda(body) ||
      llvm::any_of(body, is_pragma)) {
    return std::nullopt;
  }
  return hash_of(head);
}

bool only_plain_bodies_differ(Declaration base, Declaration head, const BaseFiles& view) {
  return std::ranges::equal(declarations_in(base), declarations_in(head), [&](Declaration was, Declaration is) {
    if (std::ranges::equal(was, is, {}, &RawToken::text, &RawToken::text)) return true;
    if (const size_t of_class = head_of_class(is); of_class != 0) {
      return of_class == head_of_class(was) && !holds(is.take_front(*class_body(is)), {"template"}) &&
             only_plain_bodies_differ(members_of(was), members_of(is), view);
    }
    // Only those of edited files are sure to be emitted.
    const auto of_function = head_of_plain_function(is, head);
    return of_function && of_function == head_of_plain_function(was, base) &&
           view.files().contains(real_path(is.back().file.str()));
  });
}

}  // namespace

bool differs_only_in_plain_bodies(const BothTokens& sides, const BaseFiles& view) {
  // A body that is left out may be the only one to bring in a template's static variable.
  const auto is_outside_library_and_acts = [](Declaration declaration) {
    return !is_standard_header(declaration.front().file) && acts_unnamed(declaration);
  };
  return only_plain_bodies_differ(sides[0], sides[1], view) &&
         llvm::none_of(declarations_in(sides[1]), is_outside_library_and_acts);
}

}  // namespace flakecov
