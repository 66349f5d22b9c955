#pragma once

#include <clang/Lex/Preprocessor.h>

#include "instrument/pass/side.h"

namespace flakecov {

// The tokens of our own files after macro expansion, and the pragmas and attributes among them.
class SourceLog {
 public:
  struct Token {
    clang::SourceLocation location;
    clang::tok::TokenKind kind;
    const clang::IdentifierInfo* identifier;
    size_t hash;  // the same wherever the token stands: numbers from __LINE__ and __COUNTER__ are left out
  };

  // `on_crossing` is told when the preprocessor passes from system files into ours, or back.
  SourceLog(clang::Preprocessor& preprocessor, const Session& session, Side& side,
            std::function<void(clang::SourceLocation)> on_crossing);

  void note_unknown_attribute(clang::SourceLocation location) { unknown_attributes_.push_back(location); }
  // Call when the parse is over.
  void finish();

  const std::vector<Token>& tokens() const { return tokens_; }
  std::optional<unsigned> index_of(clang::SourceLocation location) const;
  bool is_ours(clang::SourceLocation location);
  Place place_of(clang::SourceLocation location);
  int last_line_of(clang::SourceLocation location);
  std::string file_of(clang::SourceLocation file_location);
  size_t foreign_options_of(const std::string& function, unsigned token) const;

 private:
  friend class PreprocessorWatcher;

  void add_token(const clang::Token& token);
  void add_pragma(llvm::StringRef text);
  void note_live(clang::SourceLocation location);
  const std::string& real_name(llvm::StringRef spelled);
  void index_unknown_attribute(unsigned at);

  clang::Preprocessor& preprocessor_;
  clang::SourceManager& sources_;
  const Session& session_;
  Side& side_;
  bool in_our_file_ = false;
  std::vector<Token> tokens_;
  llvm::DenseMap<clang::SourceLocation, unsigned> indexes_;
  llvm::StringMap<std::string> real_names_;
  llvm::StringMap<bool> existing_files_;
  llvm::DenseMap<clang::FileID, bool> our_files_;
  clang::SourceLocation last_live_;
  int statement_line_ = 0;
  std::vector<size_t> option_stack_{0};
  std::map<unsigned, size_t> options_from_{{0, 0}};  // by token
  std::vector<clang::SourceLocation> unknown_attributes_;
  std::map<std::string, size_t> attributes_by_function_;  // under "" where they belong to no function
};

}  // namespace flakecov
