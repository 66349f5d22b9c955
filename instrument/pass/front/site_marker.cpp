#include "instrument/pass/front/site_marker.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include "instrument/pass/front/loop_entry.h"

namespace flakecov {

using namespace clang;

namespace {

bool is_fallthrough(const Stmt* statement) {
  const auto* attributed = dyn_cast_or_null<AttributedStmt>(statement);
  return attributed != nullptr && isa<NullStmt>(attributed->getSubStmt());
}

bool is_label(const Stmt* statement) { return isa<SwitchCase, LabelStmt>(statement); }

// The statement after a label is its last child.
Stmt*& labelled_by(Stmt* label) {
  return *std::next(label->child_begin(), std::distance(label->child_begin(), label->child_end()) - 1);
}

// Types, and static variables that start out constant, count where they are used.
bool runs_no_code(const Stmt* statement, ASTContext& context) {
  const auto* declarations = dyn_cast<DeclStmt>(statement);
  return declarations != nullptr && llvm::all_of(declarations->decls(), [&](const Decl* declaration) {
           const auto* variable = dyn_cast<VarDecl>(declaration);
           return variable == nullptr ||
                  (variable->hasGlobalStorage() &&
                   (variable->getInit() == nullptr || variable->getInit()->isConstantInitializer(context, false)));
         });
}

// GCC takes such initialisers for constants where it can, and Clang may still make the calls.
bool may_be_folded(const Stmt* statement, const ASTContext& context) {
  const auto* declarations = dyn_cast_or_null<DeclStmt>(statement);
  return declarations != nullptr && llvm::any_of(declarations->decls(), [&](const Decl* declaration) {
           const auto* variable = dyn_cast<VarDecl>(declaration);
           if (variable == nullptr || variable->getInit() == nullptr) return false;
           const QualType type = variable->getType();
           return variable->hasGlobalStorage() ||
                  ((type.isConstQualified() || type->isReferenceType()) && variable->getInit()->isEvaluatable(context));
         });
}

}  // namespace

void SiteMarker::mark(Decl& declaration) {
  if (declaration.isInvalidDecl()) return;
  if (const auto* befriended = dyn_cast<FriendDecl>(&declaration); befriended && befriended->getFriendDecl()) {
    return mark(*befriended->getFriendDecl());
  }
  auto* function = dyn_cast<FunctionDecl>(&declaration);
  if (!log_.is_ours(function != nullptr && function->getBody() ? function->getBody()->getBeginLoc()
                                                               : declaration.getLocation())) {
    return;
  }
  if (const auto* named = dyn_cast<NamedDecl>(&declaration);
      named && named->getIdentifier() && named->isDefinedOutsideFunctionOrMethod() && !isa<NamespaceDecl>(named)) {
    side_.declared_names.insert(named->getName().str());
  }
  // Lambdas and local classes come first, so that their text is not taken for that of the statement around them.
  if (const auto* scope = dyn_cast<DeclContext>(&declaration); scope != nullptr && !scope->isDependentContext()) {
    for (Decl* inner : scope->decls()) mark(*inner);
  }
  if (function != nullptr && function->doesThisDeclarationHaveABody() && function->getBody() != nullptr &&
      !function->isDependentContext() && functions_.insert(function)) {
    mark_function(*function);
  }
}

void SiteMarker::mark_function(FunctionDecl& function) {
  function_ = &function;
  statements_.clear();
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function)) {
    for (const CXXCtorInitializer* initialiser : constructor->inits()) {
      if (initialiser->isWritten()) note_text(initialiser->getSourceRange(), no_site);
      if (initialiser->isInClassMemberInitializer()) note_text(initialiser->getAnyMember()->getSourceRange(), no_site);
    }
  }
  Stmt* body = function.getBody();
  const auto first = log_.index_of(body->getBeginLoc());
  const auto last = log_.index_of(body->getEndLoc());
  const bool holds_only_a_return = function.isConstexpr() && !context_.getLangOpts().CPlusPlus14;
  if (holds_only_a_return || function.hasAttr<NakedAttr>()) {
    note_text(body->getSourceRange(), no_site);
  } else if (first && last && first != last) {
    function.setBody(mark_parts(body, {}, no_site));
    if (body->getBeginLoc().isFileID()) marked_bodies_[*first] = *last;
  }
  texts_[&function] = statements_;
}

Stmt* SiteMarker::mark_body(Stmt* body, Position position) {
  if (body == nullptr) return nullptr;
  if (isa<CompoundStmt>(body)) return mark_parts(body, position, no_site);
  Statements marked;
  mark_statement(body, true, position, marked);
  return marked.size() == 1 ? marked.front() : block_of(marked, body->getSourceRange());
}

Stmt* SiteMarker::mark_block(CompoundStmt& block, Position position) {
  Statements marked;
  const int enclosing = position.owner;
  for (Stmt* statement : block.body()) {
    if (is_label(statement)) position.owner = enclosing;
    mark_statement(statement, false, position, marked);
  }
  if (marked.empty() || !is_fallthrough(marked.back())) {
    const int site = finder_.at_end_of(block, position.depth);
    if (site != no_site) marked.push_back(call_for(site, block.getRBracLoc()));
  }
  return CompoundStmt::Create(context_, marked,
                              block.hasStoredFPFeatures() ? block.getStoredFPFeatures() : FPOptionsOverride(),
                              block.getLBracLoc(), block.getRBracLoc());
}

void SiteMarker::mark_statement(Stmt* statement, bool needs_braces, Position& position, Statements& marked) {
  const bool must_touch_label = !marked.empty() && is_fallthrough(marked.back());
  const int site = must_touch_label ? no_site : finder_.before(*statement, needs_braces, position.depth);
  if (site != no_site) {
    marked.push_back(call_for(site, statement->getBeginLoc()));
    // The check must suit every instance of a template.
    Site& where = side_.sites[site];
    const bool agrees = placed_.insert(site).second || where.loop != no_site;
    where.loop = agrees ? position.loop : no_site;
    where.loop_entry_check = position.loop_entry_check;
  }
  if (!is_label(statement)) {
    if (site != no_site) position.owner = site;
    if (position.owner != no_site) side_.sites[position.owner].may_be_folded |= may_be_folded(statement, context_);
    const bool jumps = position.loop != no_site && has_jump(statement);
    marked.push_back(mark_parts(statement, position, site));
    if (jumps) position.loop = no_site;
    return;
  }
  // The site before a label is for falling into it. The labelled statement becomes the label's neighbour, which keeps
  // the scope of a declaration.
  Stmt* innermost = statement;
  while (is_label(labelled_by(innermost))) innermost = labelled_by(innermost);
  Statements labelled;
  ++position.depth;
  mark_statement(labelled_by(innermost), needs_braces, position, labelled);
  --position.depth;
  labelled_by(innermost) = labelled.front();
  marked.push_back(statement);
  marked.append(labelled.begin() + 1, labelled.end());
}

Stmt* SiteMarker::mark_parts(Stmt* statement, const Position& position, int own_site) {
  if (const auto known = shared_.find(statement); known != shared_.end()) {
    llvm::append_range(statements_, known->second.second);
    return known->second.first;
  }
  const size_t first_text = statements_.size();
  Stmt* result = statement;
  if (auto* block = dyn_cast<CompoundStmt>(statement)) {
    Position inside = position;
    ++inside.depth;
    result = mark_block(*block, inside);
  } else if (auto* choice = dyn_cast<IfStmt>(statement)) {
    result = mark_if(*choice, position);
  } else if (auto* cases = dyn_cast<SwitchStmt>(statement)) {
    mark_switch(*cases, position);
  } else if (auto* counted = dyn_cast<ForStmt>(statement)) {
    mark_loop(*counted, position, own_site);
  } else if (auto* plain = dyn_cast<WhileStmt>(statement)) {
    mark_loop(*plain, position, own_site);
  } else if (auto* ranged = dyn_cast<CXXForRangeStmt>(statement)) {
    mark_loop(*ranged, position, own_site);
  } else if (auto* repeated = dyn_cast<DoStmt>(statement)) {
    note_text({repeated->getWhileLoc(), repeated->getRParenLoc()}, position.owner);
    repeated->setBody(mark_body(repeated->getBody(), position.inner()));
  } else if (isa<CXXTryStmt, CXXCatchStmt, AttributedStmt>(statement)) {
    for (Stmt*& part : statement->children()) part = mark_parts(part, position.inner(), no_site);
  } else if (isa<CoroutineBodyStmt>(statement)) {
    *statement->child_begin() = mark_parts(*statement->child_begin(), position.inner(), no_site);
  } else if (!runs_no_code(statement, context_)) {
    note_text(statement->getSourceRange(), position.owner);
  }
  shared_[statement] = {result, {statements_.begin() + first_text, statements_.end()}};
  return result;
}

Stmt* SiteMarker::mark_if(IfStmt& choice, const Position& position) {
  note_text({choice.getBeginLoc(), choice.getRParenLoc()}, position.owner);
  for (const Stmt* declaration :
       {static_cast<const Stmt*>(choice.getInit()), static_cast<const Stmt*>(choice.getConditionVariableDeclStmt())}) {
    if (position.owner != no_site) side_.sites[position.owner].may_be_folded |= may_be_folded(declaration, context_);
  }
  const int site = choice.getElse() == nullptr ? finder_.missing_else(choice, position.depth + 1) : no_site;
  Stmt* then = mark_body(choice.getThen(), position.inner());
  Stmt* otherwise =
      site != no_site ? call_for(site, choice.getEndLoc()) : mark_body(choice.getElse(), position.inner());
  // A new one, since an IfStmt has no room for an else that it was not made with.
  return IfStmt::Create(context_, choice.getIfLoc(), choice.getStatementKind(), choice.getInit(),
                        choice.getConditionVariable(), choice.getCond(), choice.getLParenLoc(), choice.getRParenLoc(),
                        then, choice.getElseLoc(), otherwise);
}

void SiteMarker::mark_switch(SwitchStmt& choice, const Position& position) {
  note_text({choice.getBeginLoc(), choice.getRParenLoc()}, position.owner);
  const int site = finder_.missing_default(choice, position.depth + 1);
  Stmt* body = mark_body(choice.getBody(), position.inner());
  if (site != no_site) {
    const SourceLocation start = body->getBeginLoc();
    auto* label = new (context_) DefaultStmt(start, start, call_for(site, start));
    choice.addSwitchCase(label);
    Statements statements{label, new (context_) BreakStmt(start)};
    llvm::append_range(statements, cast<CompoundStmt>(body)->body());
    body = block_of(statements, body->getSourceRange());
  }
  choice.setBody(body);
}

template <class Loop>
void SiteMarker::mark_loop(Loop& loop, const Position& position, int own_site) {
  SourceRange header{loop.getBeginLoc(), loop.getRParenLoc()};
  const Expr* step = nullptr;
  if constexpr (std::is_same_v<Loop, ForStmt>) step = loop.getInc();
  if (const auto first = step != nullptr ? log_.index_of(step->getBeginLoc()) : std::nullopt) {
    header.setEnd(log_.tokens()[*first - 1].location);
  }
  note_text(header, position.owner);
  Position inside = position.inner();
  if (own_site != no_site && !has_label(loop.getBody())) {
    if (const auto check = loop_entry_check(loop, context_)) {
      inside.loop = own_site;
      inside.loop_entry_check = *check;
    }
  }
  const bool starts_at_top = !has_label(loop.getBody());
  loop.setBody(mark_body(loop.getBody(), inside));
  // The step runs only after the body has begun.
  const int first_inside = starts_at_top ? first_site_of(loop.getBody()) : no_site;
  if (step != nullptr) note_text(step->getSourceRange(), first_inside != no_site ? first_inside : position.owner);
}

int SiteMarker::first_site_of(const Stmt* marked) const {
  const auto* block = dyn_cast<CompoundStmt>(marked);
  const auto* call = block != nullptr ? dyn_cast_or_null<CallExpr>(block->body_front()) : nullptr;
  if (call == nullptr || call->getDirectCallee() != &marker_) return no_site;
  return static_cast<int>(cast<IntegerLiteral>(call->getArg(0))->getValue().getSExtValue());
}

Stmt* SiteMarker::call_for(int site, SourceLocation location) {
  const FunctionDecl* pattern = function_->getTemplateInstantiationPattern();
  side_.sites[site].in_constexpr |= function_->isConstexpr() || (pattern != nullptr && pattern->isConstexpr()) ||
                                    (isLambdaCallOperator(function_) && context_.getLangOpts().CPlusPlus17);
  const bool cxx = context_.getLangOpts().CPlusPlus;
  Expr* callee =
      DeclRefExpr::Create(context_, {}, {}, &marker_, false, location, marker_.getType(), cxx ? VK_LValue : VK_PRValue);
  callee = ImplicitCastExpr::Create(context_, context_.getPointerType(marker_.getType()), CK_FunctionToPointerDecay,
                                    callee, nullptr, VK_PRValue, {});
  Expr* number = IntegerLiteral::Create(context_, llvm::APInt(context_.getIntWidth(context_.IntTy), site),
                                        context_.IntTy, location);
  return CallExpr::Create(context_, callee, {number}, context_.IntTy, VK_PRValue, location, {});
}

Stmt* SiteMarker::block_of(llvm::ArrayRef<Stmt*> statements, SourceRange range) {
  return CompoundStmt::Create(context_, statements, {}, range.getBegin(), range.getEnd());
}

std::optional<StatementText> SiteMarker::text_of(SourceRange range, int site) {
  const auto first = log_.index_of(range.getBegin());
  if (!first) return std::nullopt;
  // Half of a `>>` has no token of its own.
  const auto last = log_.index_of(range.getEnd()).value_or(*first);
  StatementText text{0, site, log_.place_of(range.getBegin()), log_.last_line_of(range.getEnd())};
  for (unsigned token = *first; token <= last; ++token) {
    text.hash = llvm::hash_combine(text.hash, log_.tokens()[token].hash);
    if (log_.tokens()[token].kind != tok::l_brace || token == *first) continue;
    if (const auto body = marked_bodies_.find(token); body != marked_bodies_.end()) token = body->second;
  }
  return text;
}

void SiteMarker::note_text(SourceRange range, int site) {
  const auto text = text_of(range, site);
  if (!text) return;
  statements_.push_back(*text);
  if (site != no_site && text->place.line == side_.sites[site].place.line) {
    side_.sites[site].last_line = std::max(side_.sites[site].last_line, text->last_line);
  }
}

static bool has_plain_body(const FunctionDecl& function) {
  const auto reaches_outside = [](const Decl* local) { return isa<TagDecl>(local) || local->isLocalExternDecl(); };
  return isa_and_nonnull<CompoundStmt>(function.getBody()) && !function.isTemplateInstantiation() &&
         !function.isConstexpr() && function.getDeclaredReturnType()->getContainedDeducedType() == nullptr &&
         function.getParentFunctionOrMethod() == nullptr && llvm::none_of(function.decls(), reaches_outside);
}

Definition SiteMarker::describe(const Decl& declaration) {
  const auto* function = dyn_cast<FunctionDecl>(&declaration);
  const auto* variable = dyn_cast<VarDecl>(&declaration);
  const Decl* defined = function != nullptr   ? static_cast<const Decl*>(function->getDefinition())
                        : variable != nullptr ? variable->getDefinition()
                                              : nullptr;
  if (defined == nullptr) defined = &declaration;
  Definition definition{.is_constexpr = function != nullptr && function->isConstexpr()};
  const auto text = texts_.find(defined);
  definition.is_ours = text != texts_.end() || (function == nullptr && log_.is_ours(defined->getLocation()));
  if (!definition.is_ours) return definition;

  // An instance of a template stands where its pattern is defined, which may not be where it is declared.
  const FunctionDecl* pattern = function != nullptr ? function->getTemplateInstantiationPattern() : nullptr;
  const Decl* written = pattern != nullptr ? pattern : defined;
  definition.place = log_.place_of(written->getLocation());
  definition.last_line = std::max(definition.place.line, log_.last_line_of(written->getEndLoc()));
  const auto* record = dyn_cast<CXXRecordDecl>(defined->getDeclContext());
  definition.scope =
      record != nullptr && !record->isLambda() ? record->getQualifiedNameAsString() : definition.place.file;
  if (function != nullptr) {
    definition.statements = text->second;
    if (has_plain_body(*cast<FunctionDecl>(defined)))
      definition.plain_body_line = log_.place_of(defined->getBody()->getBeginLoc()).line;
    definition.foreign_options =
        log_.foreign_options_of(function->getNameAsString(), log_.index_of(written->getLocation()).value_or(0));
  } else if (variable != nullptr && variable->getInit() != nullptr && !variable->isStaticLocal()) {
    if (const auto initialiser = text_of(variable->getInit()->getSourceRange(), no_site)) {
      definition.statements.push_back(*initialiser);
    }
  }
  return definition;
}

}  // namespace flakecov
