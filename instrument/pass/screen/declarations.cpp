#include "instrument/pass/screen/declarations.h"

#include <clang/Basic/IdentifierTable.h>
#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/TargetParser/Triple.h>

namespace flakecov {
namespace {

bool opens(llvm::StringRef text) { return text == "(" || text == "[" || text == "{"; }
bool closes(llvm::StringRef text) { return text == ")" || text == "]" || text == "}"; }

// The end of `namespace a::b {` or `extern "C" {`, or 0.
size_t past_scope_head(llvm::ArrayRef<RawToken> tokens) {
  const auto at = [&](size_t i) { return i < tokens.size() ? tokens[i].text : ""; };
  if (at(0) == "extern" && at(1).starts_with("\"") && at(2) == "{") return 3;
  if (at(0) != "namespace" && (at(0) != "inline" || at(1) != "namespace")) return 0;
  size_t end = 1;
  while (end < tokens.size() && at(end) != "{" && at(end) != ";") end = past_brackets(tokens, end);
  return std::min(end + 1, tokens.size());
}

size_t past_declaration(llvm::ArrayRef<RawToken> tokens) {
  const llvm::StringRef first = tokens.front().text;
  if (first == "}" || first.starts_with("#")) return 1;
  if (const size_t end = past_scope_head(tokens)) return end;
  if ((first == "public" || first == "protected" || first == "private") && tokens.size() > 1) return 2;
  bool has_parameters = false;
  bool is_assigned = false;
  for (size_t at = 0; at < tokens.size();) {
    const llvm::StringRef text = tokens[at].text;
    is_assigned |= text == "=" && at > 0 && tokens[at - 1].text != "operator" && first != "template";
    has_parameters |=
        text == "(" && at > 0 && tokens[at - 1].text != "__attribute__" && tokens[at - 1].text != "alignas";
    at = past_brackets(tokens, at);
    const bool goes_on = at < tokens.size() && (tokens[at].text == "," || tokens[at].text == "{");
    if (text == ";" || (text == "{" && has_parameters && !is_assigned && !goes_on)) return at;
  }
  return tokens.size();
}

}  // namespace

std::vector<RawToken> raw_tokens(const std::string& preprocessed) {
  clang::LangOptions language;
  std::vector<std::string> unused;
  clang::LangOptions::setLangDefaults(language, clang::Language::CXX, llvm::Triple(), unused,
                                      clang::LangStandard::lang_gnucxx20);
  language.GNUKeywords = true;
  const clang::IdentifierTable keywords(language);
  const char* start = preprocessed.c_str();
  clang::Lexer lexer({}, language, start, start, start + preprocessed.size());

  std::vector<RawToken> tokens;
  llvm::StringRef file;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    llvm::StringRef text(lexer.getBufferLocation() - token.getLength(), token.getLength());
    if (token.is(clang::tok::hash)) {
      text = llvm::StringRef(preprocessed).substr(text.begin() - start).split('\n').first;
      lexer.seek(text.end() - start, true);
      if (text.starts_with("# ")) file = text.split('"').second.rsplit('"').first;
      if (!text.starts_with("#pragma")) continue;
    }
    const bool is_name = token.is(clang::tok::raw_identifier) && keywords.find(text) == keywords.end();
    tokens.push_back({text, file, is_name});
  }
  return tokens;
}

size_t past_brackets(llvm::ArrayRef<RawToken> tokens, size_t open) {
  int depth = 0;
  do {
    depth += opens(tokens[open].text) ? 1 : closes(tokens[open].text) ? -1 : 0;
  } while (++open < tokens.size() && depth > 0);
  return open;
}

std::vector<Declaration> declarations_in(llvm::ArrayRef<RawToken> tokens) {
  std::vector<Declaration> declarations;
  while (!tokens.empty()) {
    const size_t end = past_declaration(tokens);
    if (tokens.front().text != ";") declarations.push_back(tokens.take_front(end));
    tokens = tokens.drop_front(end);
  }
  return declarations;
}

size_t find_outside(Declaration tokens, Spellings spellings, size_t at) {
  for (int angles = 0; at < tokens.size(); at = past_brackets(tokens, at)) {
    if (tokens[at].text == "__attribute__" && at + 1 < tokens.size()) {
      ++at;
      continue;
    }
    if (angles == 0 && is_one_of(tokens[at], spellings)) break;
    angles += tokens[at].text == "<" ? 1 : tokens[at].text == ">" ? -1 : tokens[at].text == ">>" ? -2 : 0;
  }
  return at;
}

bool is_one_of(const RawToken& token, Spellings spellings) { return llvm::is_contained(spellings, token.text); }

bool holds(Declaration tokens, Spellings spellings) {
  return llvm::any_of(tokens, [&](const RawToken& token) { return is_one_of(token, spellings); });
}

size_t hash_of(Declaration declaration) {
  llvm::hash_code hash(0);
  for (const RawToken& token : declaration) hash = llvm::hash_combine(hash, token.text);
  return hash;
}

std::optional<size_t> class_body(Declaration declaration) {
  const size_t key = find_outside(declaration, {"class", "struct", "enum", "(", "="});
  const size_t body = find_outside(declaration, {"{", "(", "="});
  const bool is_class =
      key < body && body < declaration.size() && declaration[body].text == "{" && declaration[key].text != "enum";
  return is_class ? std::optional(body) : std::nullopt;
}

size_t head_of_class(Declaration declaration) {
  const auto body = class_body(declaration);
  if (!body) return 0;
  return llvm::hash_combine(hash_of(declaration.take_front(*body)),
                            hash_of(declaration.drop_front(past_brackets(declaration, *body))));
}

Declaration members_of(Declaration whole_class) {
  const size_t body = class_body(whole_class).value();
  return whole_class.slice(body, past_brackets(whole_class, body) - body).drop_back().drop_front();
}

}  // namespace flakecov
