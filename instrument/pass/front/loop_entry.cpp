#include "instrument/pass/front/loop_entry.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Lex/Lexer.h>

namespace flakecov {
namespace {

using namespace clang;

template <class Test>
bool any_part(const Stmt* statement, const Test& test) {
  return statement != nullptr &&
         (test(*statement) || llvm::any_of(statement->children(), [&](auto* part) { return any_part(part, test); }));
}

bool is_standard_container(QualType type) {
  const CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  return record != nullptr && record->isInStdNamespace() &&
         llvm::is_contained({"vector", "array", "span", "deque", "basic_string", "basic_string_view"},
                            record->getName());
}

bool has_effect(const Stmt& node) {
  const auto* expression = dyn_cast<Expr>(&node);
  if (expression == nullptr || expression->getType().isVolatileQualified() || expression->getType()->isAtomicType()) {
    return true;
  }
  if (const auto* call = dyn_cast<CXXMemberCallExpr>(&node)) {
    const CXXMethodDecl* method = call->getMethodDecl();
    return method == nullptr || method->getIdentifier() == nullptr || !is_standard_container(call->getObjectType()) ||
           (method->getName() != "size" && method->getName() != "length");
  }
  if (const auto* binary = dyn_cast<BinaryOperator>(&node)) return binary->isAssignmentOp();
  if (const auto* unary = dyn_cast<UnaryOperator>(&node)) return unary->isIncrementDecrementOp();
  return !isa<DeclRefExpr, IntegerLiteral, CharacterLiteral, FloatingLiteral, CXXBoolLiteralExpr, CXXNullPtrLiteralExpr,
              CastExpr, ParenExpr, MemberExpr, CXXThisExpr, ArraySubscriptExpr, UnaryExprOrTypeTraitExpr, ConstantExpr>(
      node);
}

bool is_pure(const Stmt* expression) { return expression != nullptr && !any_part(expression, has_effect); }

// It can run twice with the same result as once.
bool is_repeatable(const Stmt* start) {
  if (const auto* declaration = dyn_cast<DeclStmt>(start)) {
    const auto* variable = declaration->isSingleDecl() ? dyn_cast<VarDecl>(declaration->getSingleDecl()) : nullptr;
    return variable != nullptr && variable->getType()->isScalarType() && !variable->hasAttrs() &&
           is_pure(variable->getInit());
  }
  const auto* assignment = dyn_cast<BinaryOperator>(start);
  return assignment != nullptr && assignment->getOpcode() == BO_Assign && isa<DeclRefExpr>(assignment->getLHS()) &&
         is_pure(assignment->getLHS()) && isa<IntegerLiteral>(assignment->getRHS()->IgnoreParenImpCasts());
}

std::optional<std::string> text_of(const Stmt* part, const ASTContext& context) {
  const StringRef text = Lexer::getSourceText(CharSourceRange::getTokenRange(part->getSourceRange()),
                                              context.getSourceManager(), context.getLangOpts());
  if (text.empty() || text.find_first_of("\r\n") != StringRef::npos || text.contains("__")) return std::nullopt;
  return text.rtrim(';').str();
}

std::optional<std::string> check_of(const Stmt* start, const Expr* condition, const ASTContext& context) {
  if (!is_pure(condition) || (start != nullptr && !is_repeatable(start))) return std::nullopt;
  const auto first = start != nullptr ? text_of(start, context) : "";
  const auto test = text_of(condition, context);
  if (!first || !test) return std::nullopt;
  return (first->empty() ? "" : *first + "; ") + "if (" + *test + ")";
}

}  // namespace

std::optional<std::string> loop_entry_check(const Stmt& loop, const ASTContext& context) {
  if (!loop.getBeginLoc().isFileID()) return std::nullopt;
  if (const auto* counted = dyn_cast<ForStmt>(&loop); counted != nullptr && !counted->getConditionVariable()) {
    return check_of(counted->getInit(), counted->getCond(), context);
  }
  if (const auto* plain = dyn_cast<WhileStmt>(&loop); plain != nullptr && !plain->getConditionVariable()) {
    return check_of(nullptr, plain->getCond(), context);
  }
  if (const auto* ranged = dyn_cast<CXXForRangeStmt>(&loop); ranged != nullptr && ranged->getInit() == nullptr) {
    const Expr* range = ranged->getRangeInit();
    const auto text = is_pure(range) ? text_of(range, context) : std::nullopt;
    if (text && range->getType()->isConstantArrayType()) return "if (sizeof(" + *text + "))";
    if (text && is_standard_container(range->getType())) return "if (!(" + *text + ").empty())";
  }
  return std::nullopt;
}

bool has_jump(const Stmt* statement) {
  return any_part(statement, [](const Stmt& part) {
    const auto* call = dyn_cast<CallExpr>(&part);
    return isa<BreakStmt, ContinueStmt, ReturnStmt, GotoStmt, IndirectGotoStmt, CXXThrowExpr, CoreturnStmt>(part) ||
           (call != nullptr && call->getDirectCallee() != nullptr && call->getDirectCallee()->isNoReturn());
  });
}

bool has_label(const Stmt* statement) {
  return any_part(statement, [](const Stmt& part) { return isa<LabelStmt, SwitchCase>(part); });
}

}  // namespace flakecov
