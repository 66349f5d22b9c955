#include "instrument/pass/compare/moved_text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace flakecov {
namespace {

// `line` is 0 where the place of the use is not known.
bool came_from_line_macro(const Side& side, int64_t value, int line) {
  return llvm::any_of(side.line_values, [&](const LineValue& use) {
    return use.value == value && (line == 0 || (use.first_line <= line && line <= use.last_line));
  });
}

std::string without_spaces(llvm::StringRef text) {
  std::string kept = text.str();
  std::erase_if(kept, llvm::isSpace);
  return kept;
}

}  // namespace

Place MovedText::place_of(const llvm::Instruction* instruction) {
  const llvm::DILocation* location = instruction != nullptr ? instruction->getDebugLoc().get() : nullptr;
  if (location == nullptr || location->getLine() == 0) return {};
  const auto [file, is_new] = files_.try_emplace(location->getFile());
  if (is_new) file->second = real_path(fs::path(location->getDirectory().str()) / location->getFilename().str());
  const int line = static_cast<int>(location->getLine());
  const auto& written = (instruction->getModule() == base_.module.get() ? base_ : head_).written_places;
  const auto found = written.empty() ? written.end() : written.find({file->second, line});
  return found != written.end() ? found->second : Place{file->second, line};
}

Match MovedText::numbers(int64_t base, int64_t head, const llvm::Instruction* base_user,
                         const llvm::Instruction* head_user) {
  if (base == head) return Match::same;
  const Place was = place_of(base_user);
  const Place is = place_of(head_user);
  if (came_from_line_macro(base_, base, was.line) && came_from_line_macro(head_, head, is.line)) return Match::moved;
  // __builtin_LINE() leaves no token.
  const bool is_own_line = base == was.line && head == is.line && !view_.edited_line(is.file, is.line, is.line);
  return is_own_line && is.line > 0 && was.line > 0 ? Match::moved : Match::different;
}

Match MovedText::strings(llvm::StringRef base, llvm::StringRef head) const {
  if (base == head) return Match::same;
  for (const auto& [from, to] : view_.renames()) {
    if (replace_all(base.str(), from, to) == head) return Match::moved;
  }
  return without_spaces(base) == without_spaces(head) ? Match::respaced : Match::different;
}

}  // namespace flakecov
