#include "instrument/pass/plan/disputed_branches.h"

#include "instrument/pass/plan/edited_names.h"

namespace flakecov {
namespace {

struct Branch {
  Place place;
  std::string text;  // as the real compiler reads it; if it skips the branch, as written
  bool real_compiler_reads = false;
};

bool is_conditional_directive(llvm::StringRef line) {
  line = line.ltrim();
  if (!line.consume_front("#")) return false;
  line = line.ltrim();
  return line.starts_with("if") || line.starts_with("el") || line.starts_with("endif");
}

void find_in_file(const std::string& file, const std::string& text, const SideAsPreprocessed& side,
                  std::vector<Branch>& branches) {
  static const std::set<int> no_lines;
  static const std::map<int, std::string> no_text;
  const auto& clang_lines = side.side.live_lines.contains(file) ? side.side.live_lines.at(file) : no_lines;
  const auto& real_lines = side.real_lines.contains(file) ? side.real_lines.at(file) : no_text;
  const auto lines = lines_of(text);
  const int end = static_cast<int>(lines.size()) + 1;
  for (int first = 1, next = 1; next <= end; ++next) {
    if (next < end && !is_conditional_directive(lines[next - 1])) continue;
    const bool clang_reads = clang_lines.lower_bound(first) != clang_lines.lower_bound(next);
    Branch branch{{file, first}};
    for (auto line = real_lines.lower_bound(first); line != real_lines.lower_bound(next); ++line) {
      branch.text += line->second + "\n";
      branch.real_compiler_reads = true;
    }
    for (int line = first; line < next && clang_reads && !branch.real_compiler_reads; ++line) {
      branch.text += lines[line - 1];
    }
    if (clang_reads != branch.real_compiler_reads) branches.push_back(std::move(branch));
    first = next + 1;
  }
}

std::vector<Branch> find_in_side(const SideAsPreprocessed& side, const BaseFiles& view, bool is_base) {
  std::set<std::string> files;
  for (const auto& [file, lines] : side.side.live_lines) files.insert(file);
  for (const auto& [file, lines] : side.real_lines) files.insert(file);
  std::vector<Branch> branches;
  for (const std::string& file : files) {
    const bool has_copy = is_base && view.files().contains(file);
    find_in_file(file, view.read(has_copy ? view.files().at(file).string() : file), side, branches);
  }
  return branches;
}

}  // namespace

std::vector<DisputedBranch> disputed_branches(const SideAsPreprocessed& base, const SideAsPreprocessed& head,
                                              const BaseFiles& view) {
  std::vector<Branch> old_branches = find_in_side(base, view, true);
  const std::vector<Branch> branches = find_in_side(head, view, false);
  // A macro's body is not expanded, so it may use one of the macros that were edited.
  std::set<std::string> changeable = head.side.declared_names;
  for (const auto& [name, place] : branches.empty() ? EditedNames{} : edited_names(head.side, view))
    changeable.insert(name);
  std::vector<DisputedBranch> disputed;
  for (const Branch& branch : branches) {
    const auto old = llvm::find_if(old_branches, [&](const Branch& other) {
      return other.text == branch.text && other.real_compiler_reads == branch.real_compiler_reads &&
             view.head_path(other.place.file) == branch.place.file;
    });
    // A header that the unit includes for the first time, unchanged, acts only through changed code.
    const bool is_newly_included = !base.side.live_lines.contains(branch.place.file) &&
                                   !base.real_lines.contains(branch.place.file) &&
                                   view.hunks(branch.place.file).empty();
    if (old == old_branches.end() && !is_newly_included) {
      disputed.push_back({branch.place, true});
      continue;
    }
    if (old != old_branches.end()) old_branches.erase(old);
    const bool is_code = !llvm::StringRef(branch.text).ltrim().starts_with("#");
    if (branch.real_compiler_reads
            ? llvm::any_of(identifiers_in(branch.text), [&](const auto& name) { return changeable.contains(name); })
            : is_code) {
      disputed.push_back({branch.place, false});
    }
  }
  for (const Branch& gone : old_branches) {
    const std::string file = view.head_path(gone.place.file);
    if (head.side.live_lines.contains(file) || gone.real_compiler_reads) {
      disputed.push_back({view.head_place(gone.place), true});
    }
  }
  return disputed;
}

}  // namespace flakecov
