#pragma once

#include <clang/AST/ASTContext.h>

#include "instrument/pass/front/source_log.h"

namespace flakecov {

// Says where in the written text a probe for a statement can go. No text is ever put inside a macro's definition or
// arguments, so a statement that begins or ends in the middle of a macro has no site.
class SiteFinder {
 public:
  SiteFinder(const clang::ASTContext& context, SourceLog& log, std::vector<Site>& sites)
      : context_(context), log_(log), sites_(sites) {}

  // Each gives a site's number, or no_site.
  int before(const clang::Stmt& statement, bool needs_braces, int depth);
  int at_end_of(const clang::CompoundStmt& block, int depth);
  int missing_else(const clang::IfStmt& choice, int depth);
  int missing_default(const clang::SwitchStmt& choice, int depth);

  // The index of a statement's last token, its semicolon included.
  std::optional<unsigned> last_token(const clang::Stmt& statement) const;

 private:
  struct Gap {
    clang::SourceLocation after_previous;
    clang::SourceLocation before_next;
  };

  std::optional<Gap> gap_before(unsigned token) const;
  bool is(unsigned token, clang::tok::TokenKind kind) const;
  int add(unsigned token, SiteForm form, int depth, std::optional<unsigned> last = std::nullopt);

  const clang::ASTContext& context_;
  SourceLog& log_;
  std::vector<Site>& sites_;
  std::map<std::pair<unsigned, SiteForm>, int> numbers_;
};

}  // namespace flakecov
