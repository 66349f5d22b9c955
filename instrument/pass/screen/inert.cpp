#include "instrument/pass/screen/inert.h"

#include <llvm/ADT/STLExtras.h>

namespace flakecov {
namespace {

using Introduced = std::optional<std::vector<llvm::StringRef>>;

bool is_scalar_keyword(const RawToken& token) {
  return is_one_of(token, {"void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned"});
}

// In C++, `Type name(words);` outside a class may define a variable.
bool is_surely_prototype(Declaration result, Declaration parameters) {
  if (parameters.empty()) return true;
  const Declaration first = parameters.take_front(find_outside(parameters, {",", "="}));
  if (first.empty() || holds(first, {"(", "{", "new", "sizeof"})) return false;
  const bool has_two_names = first.size() > 1 && first.back().is_name && first[first.size() - 2].is_name;
  const bool is_only_a_scalar = llvm::any_of(result, is_scalar_keyword) && !holds(result, {"<"}) &&
                                !holds(parameters, {"("}) && first.size() == 3 && is_one_of(first[1], {"*", "&"});
  return has_two_names || is_only_a_scalar || is_scalar_keyword(first.front()) ||
         is_one_of(first.front(), {"const", "struct", "enum"}) || is_one_of(first.back(), {"*", "&"});
}

Introduced function_name(Declaration tokens, Scope scope) {
  const size_t open = find_outside(tokens, {"(", "=", ":", "{", "[", "operator", "~"});
  if (open < 2 || open >= tokens.size() || tokens[open].text != "(" || !tokens[open - 1].is_name) return std::nullopt;
  const size_t close = past_brackets(tokens, open);
  const Declaration before = tokens.take_front(open - 1);
  const Declaration parameters = tokens.slice(open + 1, close - open - 1).drop_back(close - open > 1 ? 1 : 0);
  const size_t body = find_outside(tokens, {"{", ",", "(", "[", "=", ":"}, close);
  const bool has_body =
      body < tokens.size() && tokens[body].text == "{" && past_brackets(tokens, body) == tokens.size();
  if ((body < tokens.size() && !has_body) || (!has_body && tokens.back().text != ";") ||
      (!parameters.empty() && is_one_of(parameters.front(), {"*", "&"})) ||
      find_outside(before, {","}) < before.size() || holds(before, {"virtual"}) ||
      (has_body && holds(before, {"extern"})) || holds(tokens.drop_front(close), {"override", "final"})) {
    return std::nullopt;
  }
  bool is_inert = scope == Scope::cxx_class;
  if (scope == Scope::c_file) is_inert = !has_body || holds(before, {"static"});
  if (scope == Scope::cxx_namespace) {
    is_inert = has_body ? holds(before, {"static", "inline", "constexpr", "template"})
                        : is_surely_prototype(before, parameters);
  }
  return is_inert ? Introduced({tokens[open - 1].text}) : std::nullopt;
}

Introduced type_names(Declaration tokens, Scope scope) {
  const size_t key = find_outside(tokens, {"class", "struct", "union", "enum"});
  if (key >= tokens.size() || (key > 0 && tokens.front().text != "template") || tokens.back().text != ";")
    return std::nullopt;
  const bool is_enum = tokens[key].text == "enum";
  const size_t name = key + (is_enum && is_one_of(tokens[key + 1], {"class", "struct"}) ? 2 : 1);
  if (name + 1 >= tokens.size() || !tokens[name].is_name || !is_one_of(tokens[name + 1], {"{", ":", ";", "final"})) {
    return std::nullopt;
  }
  const size_t body = find_outside(tokens, {"{", ";"}, name);
  const bool declares_nothing_else =
      body + 1 == tokens.size() || (body < tokens.size() && past_brackets(tokens, body) + 1 == tokens.size());
  if (!declares_nothing_else || (holds(tokens, {"static"}) && holds(tokens, {"inline"}))) return std::nullopt;
  std::vector<llvm::StringRef> names{tokens[name].text};
  // C also puts the types and enumerators inside a struct into the file's scope.
  if (scope == Scope::c_file && !is_enum && holds(tokens.drop_front(body), {"enum", "union", "struct"})) {
    return std::nullopt;
  }
  for (const RawToken& token : is_enum&& name == key + 1 ? tokens.drop_front(body) : Declaration()) {
    if (token.is_name) names.push_back(token.text);
  }
  return names;
}

// `using Name = ...;`, `typedef ... Name;`, `extern ... name;` and `static const int name = 1;`.
Introduced simple_name(Declaration tokens, Scope scope) {
  if (tokens.size() < 4 || tokens.back().text != ";" || holds(tokens, {"(", "{", "[", "new", "operator"}))
    return std::nullopt;
  const size_t end = find_outside(tokens, {"=", ";", ","});
  if (end == 0 || end >= tokens.size() || !tokens[end - 1].is_name || find_outside(tokens, {","}) < tokens.size())
    return std::nullopt;
  const Declaration type = tokens.take_front(end - 1);
  const bool is_assigned = tokens[end].text == "=";
  const bool is_private =
      holds(type, {"static"}) || (scope == Scope::cxx_namespace && !holds(type, {"extern", "*", "&"}));
  const bool is_constant = is_assigned && is_private && holds(type, {"const", "constexpr"}) &&
                           llvm::none_of(type, [](const RawToken& token) { return token.is_name; }) &&
                           llvm::none_of(tokens.drop_front(end), [](const RawToken& token) { return token.is_name; });
  const bool is_inert = is_constant || (is_assigned && end == 2 && tokens.front().text == "using") ||
                        (!is_assigned && is_one_of(tokens.front(), {"typedef", "extern"}));
  return is_inert ? Introduced({tokens[end - 1].text}) : std::nullopt;
}

// Such a function can be called by those who never name the class.
bool befriends_function(Declaration tokens) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].text == "friend" && !befriends_class(tokens.drop_front(at).take_front(4))) return true;
  }
  return false;
}

}  // namespace

bool befriends_class(Declaration member) {
  return member.size() == 4 && member[0].text == "friend" && is_one_of(member[1], {"class", "struct"}) &&
         member[3].text == ";";
}

Introduced names_if_inert(Declaration declaration, Scope scope) {
  const char first = declaration.front().text.front();
  const bool may_be_kept =
      holds(declaration, {"__attribute__", "gnu"}) &&
      holds(declaration, {"constructor", "__constructor__", "destructor", "__destructor__", "used", "__used__", "alias",
                          "__alias__", "ifunc", "section", "__section__", "weak"});
  if ((!std::isalpha(static_cast<unsigned char>(first)) && first != '_') || may_be_kept ||
      befriends_function(declaration) || holds(declaration, {"asm", "__asm__", "__asm"})) {
    return std::nullopt;
  }
  if (auto names = type_names(declaration, scope)) return names;
  if (auto names = simple_name(declaration, scope)) return names;
  return function_name(declaration, scope);
}

bool acts_unnamed(Declaration declaration) {
  if (!holds(declaration, {"template"})) return false;
  if (class_body(declaration)) {
    const auto is_inline_static = [](const RawToken& a, const RawToken& b) {
      return (a.text == "static" && b.text == "inline") || (a.text == "inline" && b.text == "static");
    };
    return std::adjacent_find(declaration.begin(), declaration.end(), is_inline_static) != declaration.end();
  }
  if (declaration.front().text != "template" || declaration.size() < 2) return false;
  if (declaration[1].text != "<") return true;
  // All else that ends in a semicolon is taken for a variable, unless it plainly is none.
  const size_t kind =
      find_outside(declaration, {"using", "class", "struct", "constexpr", "concept", "=", "{", "(", ";"});
  if (declaration.back().text != ";" || kind >= declaration.size()) return false;
  if (declaration[kind].text == "(") return kind >= 2 && declaration[kind - 2].text == "::";
  return is_one_of(declaration[kind], {"=", "{", ";"});
}

}  // namespace flakecov
