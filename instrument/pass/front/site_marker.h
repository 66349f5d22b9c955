// Debug locations do not say which statements run ahead of an instruction: clean-up code and returns are shared. So
// before any IR is made, each function of ours gets a call to the site marker wherever its text could take a probe. The
// IR then shows exactly which probes lie on each path. A function that is left unmarked simply cannot take one.
#pragma once

#include <llvm/ADT/SetVector.h>

#include "instrument/pass/front/site_finder.h"

namespace flakecov {

class SiteMarker {
 public:
  SiteMarker(clang::ASTContext& context, clang::FunctionDecl& marker, SourceLog& log, Side& side)
      : context_(context), marker_(marker), log_(log), side_(side), finder_(context, log, side.sites) {}

  // Marks the functions in and under a declaration.
  void mark(clang::Decl& declaration);

  llvm::ArrayRef<clang::FunctionDecl*> functions() const { return functions_.getArrayRef(); }
  Definition describe(const clang::Decl& declaration);

 private:
  // Where a statement stands.
  struct Position {
    int depth = 0;
    int owner = no_site;  // the nearest site that must run ahead
    int loop = no_site;
    std::string loop_entry_check;

    Position inner() const { return {depth + 1, owner}; }
  };
  using Statements = llvm::SmallVector<clang::Stmt*, 16>;

  void mark_function(clang::FunctionDecl& function);
  clang::Stmt* mark_body(clang::Stmt* body, Position position);
  clang::Stmt* mark_block(clang::CompoundStmt& block, Position position);
  void mark_statement(clang::Stmt* statement, bool needs_braces, Position& position, Statements& marked);
  clang::Stmt* mark_parts(clang::Stmt* statement, const Position& position, int own_site);
  clang::Stmt* mark_if(clang::IfStmt& choice, const Position& position);
  void mark_switch(clang::SwitchStmt& choice, const Position& position);
  template <class Loop>
  void mark_loop(Loop& loop, const Position& position, int own_site);

  int first_site_of(const clang::Stmt* marked) const;
  clang::Stmt* call_for(int site, clang::SourceLocation location);
  clang::Stmt* block_of(llvm::ArrayRef<clang::Stmt*> statements, clang::SourceRange range);
  std::optional<StatementText> text_of(clang::SourceRange range, int site);
  void note_text(clang::SourceRange range, int site);

  clang::ASTContext& context_;
  clang::FunctionDecl& marker_;
  SourceLog& log_;
  Side& side_;
  SiteFinder finder_;
  llvm::SetVector<clang::FunctionDecl*> functions_;
  llvm::DenseSet<int> placed_;
  llvm::DenseMap<const clang::Decl*, std::vector<StatementText>> texts_;
  // Instances of a template share the statements that do not depend on its arguments.
  llvm::DenseMap<const clang::Stmt*, std::pair<clang::Stmt*, std::vector<StatementText>>> shared_;
  std::map<unsigned, unsigned> marked_bodies_;  // from first token to last
  const clang::FunctionDecl* function_ = nullptr;
  std::vector<StatementText> statements_;
};

}  // namespace flakecov
