#include "instrument/pass/front/site_finder.h"

#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>

namespace flakecov {

using namespace clang;

namespace {

bool leaves_a_branch(StringRef text) {
  int depth = 0;
  for (StringRef line : lines_of(text)) {
    line = line.ltrim();
    if (!line.consume_front("#")) continue;
    line = line.ltrim();
    if (depth == 0 && (line.starts_with("el") || line.starts_with("endif"))) return true;
    depth += line.starts_with("if") ? 1 : line.starts_with("endif") ? -1 : 0;
  }
  return false;
}

}  // namespace

bool SiteFinder::is(unsigned token, tok::TokenKind kind) const {
  return token < log_.tokens().size() && log_.tokens()[token].kind == kind;
}

std::optional<SiteFinder::Gap> SiteFinder::gap_before(unsigned token) const {
  if (token == 0 || token >= log_.tokens().size()) return std::nullopt;
  const SourceManager& sources = context_.getSourceManager();
  const CharSourceRange previous = sources.getExpansionRange(log_.tokens()[token - 1].location);
  const SourceLocation next = sources.getExpansionLoc(log_.tokens()[token].location);
  if (previous.getBegin() == next) return std::nullopt;
  const SourceLocation end =
      previous.getEnd().getLocWithOffset(Lexer::MeasureTokenLength(previous.getEnd(), sources, context_.getLangOpts()));
  if (sources.isWrittenInSameFile(end, next) && next < end) return std::nullopt;
  return Gap{end, next};
}

std::optional<unsigned> SiteFinder::last_token(const Stmt& statement) const {
  const auto last = log_.index_of(statement.getEndLoc());
  if (!last) return std::nullopt;
  const Stmt* tail = &statement;
  while (!isa<Expr, CompoundStmt, ReturnStmt, DoStmt, DeclStmt>(tail)) {
    const auto inner = llvm::find_if(tail->children(), [&](const Stmt* child) {
      return child != nullptr && child->getEndLoc() == statement.getEndLoc();
    });
    if (inner == tail->child_end()) break;
    tail = *inner;
  }
  if (isa<CompoundStmt, NullStmt, DeclStmt>(tail)) return last;
  return is(*last + 1, tok::semi) ? std::optional(*last + 1) : std::nullopt;
}

int SiteFinder::add(unsigned token, SiteForm form, int depth, std::optional<unsigned> last) {
  if (const auto known = numbers_.find({token, form}); known != numbers_.end()) return known->second;
  const auto gap = gap_before(token);
  const auto closing = last ? gap_before(*last + 1) : std::nullopt;
  if (!gap || (last && !closing)) return no_site;

  // Right after the previous token, a probe stays ahead of a pragma or a "fall through" comment, and outside an #if
  // that the real compiler might skip. But that token may itself be in such a branch.
  const SourceManager& sources = context_.getSourceManager();
  SourceLocation start = gap->before_next;
  if (sources.isWrittenInSameFile(gap->after_previous, gap->before_next)) {
    const StringRef between = Lexer::getSourceText(CharSourceRange::getCharRange(gap->after_previous, start), sources,
                                                   context_.getLangOpts());
    if (!leaves_a_branch(between)) start = gap->after_previous;
  }
  if (closing && !sources.isWrittenInSameFile(start, closing->after_previous)) return no_site;

  Site site{.place = log_.place_of(gap->before_next), .file = log_.file_of(start), .form = form, .depth = depth};
  site.last_line = site.place.line;
  site.offset = sources.getFileOffset(start);
  if (closing) site.end_offset = sources.getFileOffset(closing->after_previous);
  sites_.push_back(std::move(site));
  return numbers_[{token, form}] = static_cast<int>(sites_.size()) - 1;
}

int SiteFinder::before(const Stmt& statement, bool needs_braces, int depth) {
  auto first = log_.index_of(statement.getBeginLoc());
  // A loop pragma is an attribute that has no token.
  if (const auto* attributed = dyn_cast<AttributedStmt>(&statement); !first && attributed != nullptr) {
    first = log_.index_of(attributed->getSubStmt()->getBeginLoc());
  }
  if (!first || *first == 0) return no_site;
  const unsigned previous = *first - 1;
  if (needs_braces) {
    const auto last = last_token(statement);
    const bool starts_here = is(previous, tok::r_paren) || is(previous, tok::kw_else) || is(previous, tok::kw_do) ||
                             is(previous, tok::colon);
    return last && starts_here ? add(*first, SiteForm::braces, depth, last) : no_site;
  }
  const bool starts_here =
      is(previous, tok::semi) || is(previous, tok::l_brace) || is(previous, tok::r_brace) || is(previous, tok::colon);
  if (!starts_here || is(*first, tok::kw___label__)) return no_site;
  const bool among_c_declarations =
      !context_.getLangOpts().CPlusPlus && isa<DeclStmt>(statement) && !is(previous, tok::colon);
  return add(*first, among_c_declarations ? SiteForm::declaration : SiteForm::statement, depth);
}

int SiteFinder::at_end_of(const CompoundStmt& block, int depth) {
  const auto opening = log_.index_of(block.getLBracLoc());
  const auto closing = log_.index_of(block.getRBracLoc());
  if (!opening || !closing || !is(*opening, tok::l_brace) || !is(*closing, tok::r_brace)) return no_site;
  return add(*closing, SiteForm::statement, depth);
}

int SiteFinder::missing_else(const IfStmt& choice, int depth) {
  if (choice.isConstexpr() || choice.isConsteval()) return no_site;
  const auto header_end = log_.index_of(choice.getRParenLoc());
  const auto last = last_token(*choice.getThen());
  return header_end && last ? add(*header_end + 1, SiteForm::else_branch, depth, last) : no_site;
}

int SiteFinder::missing_default(const SwitchStmt& choice, int depth) {
  const auto* body = dyn_cast<CompoundStmt>(choice.getBody());
  const auto opening = body != nullptr ? log_.index_of(body->getLBracLoc()) : std::nullopt;
  if (!opening || !is(*opening + 1, tok::kw_case)) return no_site;
  for (const SwitchCase* label = choice.getSwitchCaseList(); label != nullptr; label = label->getNextSwitchCase()) {
    if (isa<DefaultStmt>(label)) return no_site;
  }
  return add(*opening + 1, SiteForm::default_case, depth);
}

}  // namespace flakecov
