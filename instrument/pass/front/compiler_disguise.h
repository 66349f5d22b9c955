#pragma once

#include <clang/Lex/Preprocessor.h>

#include "instrument/pass/front/real_compiler.h"

namespace flakecov {

// Makes our files take the branches that the real compiler takes, by showing them its identifying macros. System
// headers keep seeing Clang's, since their branches for GCC use extensions that Clang lacks.
class CompilerDisguise {
 public:
  // Flags that define the real compiler's values under other names.
  static Words flags(const RealCompiler& compiler);

  CompilerDisguise(clang::Preprocessor& preprocessor, const RealCompiler& compiler);

  // Changes from one set of macros to the other.
  void swap(clang::SourceLocation location);

 private:
  clang::Preprocessor& preprocessor_;
  Words names_;
  std::map<std::string, clang::MacroInfo*> set_aside_;
};

}  // namespace flakecov
