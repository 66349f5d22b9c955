#include "instrument/pass/front/compiler_disguise.h"

namespace flakecov {
namespace {

constexpr const char* stand_in_prefix = "__flakecov_real";

Words identifying_macros(const RealCompiler& compiler) {
  Words names{"__clang__",
              "__clang_major__",
              "__clang_minor__",
              "__clang_patchlevel__",
              "__clang_version__",
              "__llvm__",
              "__GNUC__",
              "__GNUC_MINOR__",
              "__GNUC_PATCHLEVEL__",
              "__GNUG__",
              "__SANITIZE_ADDRESS__",
              "__SANITIZE_THREAD__"};
  if (compiler.is_clang()) return names;
  append(names, {"__has_warning", "__is_identifier"});
  constexpr int first_gcc_with_has_feature = 14;
  const auto major = compiler.macros.find("__GNUC__");
  if (major != compiler.macros.end() && std::atoi(major->second.c_str()) < first_gcc_with_has_feature) {
    append(names, {"__has_feature", "__has_extension"});
  }
  return names;
}

}  // namespace

Words CompilerDisguise::flags(const RealCompiler& compiler) {
  Words flags;
  for (const std::string& name : identifying_macros(compiler)) {
    if (const auto macro = compiler.macros.find(name); macro != compiler.macros.end()) {
      flags.push_back(std::string("-D") + stand_in_prefix + name + "=" + macro->second);
    }
  }
  return flags;
}

CompilerDisguise::CompilerDisguise(clang::Preprocessor& preprocessor, const RealCompiler& compiler)
    : preprocessor_(preprocessor), names_(identifying_macros(compiler)) {}

void CompilerDisguise::swap(clang::SourceLocation location) {
  const auto macro_named = [&](const std::string& name) {
    return preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(name));
  };
  // The main file is entered once before the macros of the command line are read.
  if (macro_named(std::string(stand_in_prefix) + "__GNUC__") == nullptr) return;
  const bool is_first = set_aside_.empty();
  for (const std::string& name : names_) {
    clang::MacroInfo* next = is_first ? macro_named(stand_in_prefix + name) : set_aside_[name];
    set_aside_[name] = macro_named(name);
    clang::IdentifierInfo* identifier = preprocessor_.getIdentifierInfo(name);
    if (next != nullptr) {
      preprocessor_.appendDefMacroDirective(identifier, next, location);
    } else if (set_aside_[name] != nullptr) {
      preprocessor_.appendMacroDirective(
          identifier, new (preprocessor_.getPreprocessorAllocator()) clang::UndefMacroDirective(location));
    }
  }
}

}  // namespace flakecov
