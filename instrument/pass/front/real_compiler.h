#pragma once

#include "instrument/pass/base_files.h"

namespace flakecov {

// What the user's compiler assumes when it is given a unit's flags.
struct RealCompiler {
  std::string target;
  Words include_folders;
  std::map<std::string, std::string> macros;

  bool is_clang() const { return macros.contains("__clang__"); }
};
FLAKECOV_RECORD(RealCompiler, target, include_folders, macros)

// The answer is kept in the state folder. Throws if the compiler does not give one.
RealCompiler ask_real_compiler(const Unit& unit, const StateFolder& state);

// The real compiler's preprocessed text, with its #define lines. It reads the copies in place of their files.
std::optional<std::string> preprocess_for_real(const Unit& unit, const BaseCopies& copies);

// File, then line, then what the preprocessor made of it.
using PreprocessedLines = std::map<std::string, std::map<int, std::string>>;

// The lines of our files that such text keeps.
PreprocessedLines lines_kept(const std::string& text, const Session& session);

}  // namespace flakecov
