#include "instrument/pass/plan/edited_names.h"

#include <llvm/ADT/StringExtras.h>

namespace flakecov {
namespace {

bool is_name_character(char c) { return llvm::isAlnum(c) || c == '_'; }

bool is_in_function(const Side& head, const std::string& file, int line) {
  return llvm::any_of(head.definitions, [&](const auto& entry) {
    const Definition& definition = entry.second;
    return llvm::isa<llvm::Function>(entry.first) && definition.place.line < line && line <= definition.last_line &&
           definition.place.file == file;
  });
}

}  // namespace

std::set<std::string> identifiers_in(llvm::StringRef text) {
  std::set<std::string> names;
  while (!(text = text.drop_until(is_name_character)).empty()) {
    const llvm::StringRef name = text.take_while(is_name_character);
    if (!llvm::isDigit(name.front())) names.insert(name.str());
    text = text.drop_front(name.size());
  }
  return names;
}

EditedNames edited_names(const Side& head, const BaseFiles& view) {
  EditedNames names;
  for (const auto& [file, live] : head.live_lines) {
    for (const auto& [line, text] : view.edited_lines(file)) {
      llvm::StringRef directive = llvm::StringRef(text).ltrim("# \t");
      if (directive.consume_front("define")) {
        names.try_emplace(directive.ltrim().take_while(is_name_character).str(), Place{file, line});
      } else if (!is_in_function(head, file, line)) {
        for (const std::string& name : identifiers_in(text)) {
          if (head.declared_names.contains(name)) names.try_emplace(name, Place{file, line});
        }
      }
    }
  }
  return names;
}

}  // namespace flakecov
