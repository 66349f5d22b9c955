#include "instrument/pass/front/parse.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/PreprocessorOptions.h>

#include "instrument/pass/compare/known_functions.h"
#include "instrument/pass/front/base_file_system.h"
#include "instrument/pass/front/clang_setup.h"
#include "instrument/pass/front/compiler_disguise.h"
#include "instrument/pass/front/site_marker.h"

namespace flakecov {

using namespace clang;

namespace {

class Complaints : public DiagnosticConsumer {
 public:
  explicit Complaints(Side& side) : side_(side) {}

  void send_attributes_to(SourceLog& log) { log_ = &log; }

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) override {
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    if (level == DiagnosticsEngine::Warning && log_ != nullptr) log_->note_unknown_attribute(diagnostic.getLocation());
    if (level < DiagnosticsEngine::Error || !side_.error.empty()) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    const Place place = log_ != nullptr ? log_->place_of(diagnostic.getLocation()) : Place{};
    if (place.line > 0)
      side_.error = fs::path(place.file).filename().string() + ":" + std::to_string(place.line) + ": ";
    side_.error += message.str();
  }

 private:
  Side& side_;
  SourceLog* log_ = nullptr;
};

// Holds code generation back until the parse is over, since Sema must never see the markers.
class MarkingConsumer : public ASTConsumer {
 public:
  MarkingConsumer(CompilerInstance& compiler, const ParseOptions& options, SourceLog& log, Side& side)
      : compiler_(compiler),
        options_(options),
        log_(log),
        side_(side),
        generator_(CreateLLVMCodeGen(compiler.getDiagnostics(), "unit", &compiler.getVirtualFileSystem(),
                                     compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(),
                                     compiler.getCodeGenOpts(), *side.context)) {}

  // Asked only without the library.
  bool shouldSkipFunctionBody(Decl* function) override {
    const SourceManager& sources = compiler_.getSourceManager();
    return is_standard_header(sources.getFilename(sources.getExpansionLoc(function->getLocation()))) &&
           !log_.is_ours(function->getLocation());
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    llvm::append_range(declarations_, group);
    held_.emplace_back([this, group] { generator_->HandleTopLevelDecl(group); });
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl* function) override {
    declarations_.push_back(function);
    hold(&ASTConsumer::HandleInlineFunctionDefinition, function);
  }
  void HandleTagDeclDefinition(TagDecl* tag) override { hold(&ASTConsumer::HandleTagDeclDefinition, tag); }
  void CompleteTentativeDefinition(VarDecl* variable) override {
    hold(&ASTConsumer::CompleteTentativeDefinition, variable);
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl* variable) override {
    hold(&ASTConsumer::HandleCXXStaticMemberVarInstantiation, variable);
  }
  void HandleVTable(CXXRecordDecl* record) override { hold(&ASTConsumer::HandleVTable, record); }

  void HandleTranslationUnit(ASTContext& context) override {
    if (compiler_.getDiagnostics().hasErrorOccurred()) return;
    log_.finish();
    const auto marker = llvm::find_if(declarations_, [](const Decl* declaration) {
      return isa<FunctionDecl>(declaration) && cast<FunctionDecl>(declaration)->getNameAsString() == site_marker_name;
    });
    SiteMarker sites(context, *cast<FunctionDecl>(*marker), log_, side_);
    for (Decl* declaration : declarations_) sites.mark(*declaration);
    if (options_.extent == Extent::without_library) keep_edited_functions(sites.functions(), context);

    generator_->Initialize(context);
    for (const auto& step : held_) step();
    generator_->HandleTranslationUnit(context);
    if (generator_->GetModule() == nullptr) return;
    for (const llvm::GlobalValue& symbol : generator_->GetModule()->global_values()) {
      const Decl* declaration = symbol.isDeclaration() ? nullptr : generator_->GetDeclForMangledName(symbol.getName());
      if (declaration != nullptr) side_.definitions[&symbol] = sites.describe(*declaration);
    }
    side_.module = std::unique_ptr<llvm::Module>(generator_->ReleaseModule());
  }

 private:
  // The library may have been their only user.
  void keep_edited_functions(llvm::ArrayRef<FunctionDecl*> functions, ASTContext& context) {
    for (FunctionDecl* function : functions) {
      const SourceLocation end = compiler_.getSourceManager().getExpansionLoc(function->getEndLoc());
      if (!function->isImplicit() && !function->isConstexpr() && !function->isTemplateInstantiation() &&
          options_.view.files().contains(log_.file_of(end))) {
        function->addAttr(UsedAttr::CreateImplicit(context));
      }
    }
  }

  template <class Subject>
  void hold(void (ASTConsumer::*step)(Subject*), Subject* subject) {
    held_.emplace_back([this, step, subject] { (generator_.get()->*step)(subject); });
  }

  CompilerInstance& compiler_;
  const ParseOptions& options_;
  SourceLog& log_;
  Side& side_;
  std::unique_ptr<CodeGenerator> generator_;
  std::vector<Decl*> declarations_;
  std::vector<std::function<void()>> held_;
};

class ParseAction : public ASTFrontendAction {
 public:
  ParseAction(const ParseOptions& options, Complaints& complaints, Side& side)
      : options_(options), complaints_(complaints), side_(side) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef /*file*/) override {
    Preprocessor& preprocessor = compiler.getPreprocessor();
    const std::string marker = site_marker_name;
    preprocessor.setPredefines(preprocessor.getPredefines() +
                               (compiler.getLangOpts().CPlusPlus11
                                    ? "\nconstexpr int " + marker + "(int) noexcept { return 0; }\n"
                                    : "\n__attribute__((__nothrow__)) int " + marker + "(int);\n"));
    disguise_.emplace(preprocessor, options_.compiler);
    log_.emplace(preprocessor, options_.session, side_, [this](SourceLocation location) { disguise_->swap(location); });
    complaints_.send_attributes_to(*log_);
    return std::make_unique<MarkingConsumer>(compiler, options_, *log_, side_);
  }

 private:
  const ParseOptions& options_;
  Complaints& complaints_;
  Side& side_;
  std::optional<CompilerDisguise> disguise_;
  std::optional<SourceLog> log_;
};

void set_code_generation(CodeGenOptions& options) {
  // Above 0, Clang also emits the bodies that the real compiler may inline but that another unit defines.
  options.OptimizationLevel = 1;
  options.DisableLifetimeMarkers = true;
  options.RelaxedAliasing = true;
  options.CXXCtorDtorAliases = false;
  options.DiscardValueNames = false;
  options.ClearASTBeforeBackend = false;
  options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  options.DebugPrefixMap.clear();
  options.DebugCompilationDir = "/";
}

}  // namespace

std::unique_ptr<Side> parse_side(const Unit& unit, const ParseOptions& options, bool as_base) {
  auto parsed = std::make_unique<Side>();
  Side& side = *parsed;
  const Words words = clang_flags(unit, options.compiler, options.fidelity);
  const auto files = as_base ? base_file_system(options.view) : options.view.disk();
  const auto invocation = invocation_for(words, files);
  if (invocation == nullptr) {
    side.error = "Clang does not accept its flags";
    return parsed;
  }
  set_code_generation(invocation->getCodeGenOpts());
  invocation->getPreprocessorOpts().SourceDateEpoch = 0;  // or __TIME__ could differ between the sides
  invocation->getFrontendOpts().SkipFunctionBodies = options.extent == Extent::without_library;
  invocation->getFrontendOpts().DisableFree = true;
  invocation->getDiagnosticOpts().ShowCarets = false;  // or it prints a count of the errors

  Complaints complaints(side);
  const auto instance = instance_for(invocation, files, complaints);
  ParseAction action(options, complaints, side);
  if (!instance->ExecuteAction(action) && side.error.empty()) side.error = "Clang gave up";
  return parsed;
}

}  // namespace flakecov
