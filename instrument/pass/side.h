// One side of a comparison, the base or the head: a unit's IR, with what the parser saw on the way.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "instrument/pass/base_files.h"

namespace flakecov {

// The IR calls this, with a site's number, wherever a probe could stand.
inline constexpr const char* site_marker_name = "__flakecov_site";
inline constexpr int no_site = -1;

enum class SiteForm {
  statement,     // among the statements of a block
  declaration,   // before a declaration in C, where C89 allows no statement
  braces,        // in a body that has none
  else_branch,   // in an else that the source lacks
  default_case,  // in a default that the source lacks
};

// A place in the source text where a probe can stand.
struct Site {
  Place place;  // of its statement
  int last_line = 0;
  std::string file;  // whose text gets the probe; #line may make `place` name another
  SiteForm form = SiteForm::statement;
  unsigned offset = 0;
  unsigned end_offset = 0;  // where the added braces close
  int depth = 0;
  bool in_constexpr = false;     // the compiler may run it
  bool may_be_folded = false;    // GCC may evaluate its statement's calls while compiling
  int loop = no_site;            // the site before a loop whose first round is sure to come here
  std::string loop_entry_check;  // code that ends in an `if` which holds when that loop is entered

  // The same in every unit that includes its file.
  std::string key() const { return file + ":" + std::to_string(offset) + ":" + std::to_string(static_cast<int>(form)); }
};

// The tokens of one statement, without those of the statements inside it.
struct StatementText {
  size_t hash = 0;
  int site = no_site;  // that must run ahead of it
  Place place;
  int last_line = 0;
};

// What the source says of a function or a variable.
struct Definition {
  bool is_ours = false;  // it stands in the repository or the build folder
  bool is_constexpr = false;
  Place place;
  int last_line = 0;
  // Of a function that nothing outside can depend on the inside of: it is no template, is not constexpr, and has no
  // lambda, local type or deduced result. 0 for any other.
  int plain_body_line = 0;
  std::string scope;  // its class, or else its file
  std::vector<StatementText> statements;
  size_t foreign_options = 0;  // a hash of the pragmas and attributes that govern it and that Clang ignores
};

// A use of __LINE__, in a statement on these lines.
struct LineValue {
  int64_t value = 0;
  int first_line = 0;
  int last_line = 0;
};

struct MacroUse {
  Place place;
  int last_line = 0;
  std::string name;
  Words arguments;  // the first token of each
};

struct Side {
  std::unique_ptr<llvm::LLVMContext> context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module = std::make_unique<llvm::Module>("absent", *context);
  std::string error;  // why it does not compile

  std::vector<Site> sites;
  llvm::DenseMap<const llvm::GlobalValue*, Definition> definitions;
  std::vector<LineValue> line_values;
  std::vector<MacroUse> macro_uses;
  std::set<std::string> generated_stems;  // of names that a macro made with a number at their end
  std::set<std::string> declared_names;
  std::map<std::string, std::set<int>> live_lines;              // of our files: those that hold code or define a macro
  std::map<std::pair<std::string, int>, Place> written_places;  // of the lines that #line puts into no real file

  const Definition* definition_of(const llvm::GlobalValue* symbol) const {
    const auto found = definitions.find(symbol);
    return found == definitions.end() ? nullptr : &found->second;
  }
};

}  // namespace flakecov
