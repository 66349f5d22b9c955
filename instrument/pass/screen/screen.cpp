#include "instrument/pass/screen/screen.h"

#include <llvm/ADT/STLExtras.h>

#include "instrument/pass/screen/inert.h"

namespace flakecov {
namespace {

// The language looks these up without their being written.
bool is_used_unwritten(llvm::StringRef name) {
  return llvm::is_contained({"begin", "end", "get", "size", "data", "main", "promise_type", "initial_suspend",
                             "final_suspend", "yield_value", "unhandled_exception"},
                            name) ||
         name.starts_with("await_") || name.starts_with("return_") || name.starts_with("get_return_") ||
         name.starts_with("_");
}

size_t count_uses(llvm::ArrayRef<RawToken> tokens, llvm::StringRef name) {
  return llvm::count_if(tokens, [&](const RawToken& token) { return token.text == name; });
}

class Screen {
 public:
  Screen(std::vector<RawToken> base, std::vector<RawToken> head) : sides_{std::move(base), std::move(head)} {}

  bool passes(Scope scope) {
    constexpr size_t most_names = 200;
    if (!compare({sides_[0], sides_[1]}, scope) || failed_ || names_.size() > most_names) return false;
    if (inert_.empty()) return true;
    if (llvm::any_of(declarations_in(sides_[1]), acts_unnamed)) return false;
    return llvm::none_of(names_, [&](llvm::StringRef name) { return is_used_outside(name, inert_); });
  }

 private:
  bool is_used_outside(llvm::StringRef name, llvm::ArrayRef<Declaration> declarations) const {
    size_t uses = count_uses(sides_[0], name) + count_uses(sides_[1], name);
    for (const Declaration declaration : declarations) uses -= count_uses(declaration, name);
    return uses > 0 || is_used_unwritten(name);
  }

  // What both sides have must be in the same order.
  bool compare(std::array<llvm::ArrayRef<RawToken>, 2> tokens, Scope scope) {
    std::array<std::vector<std::pair<size_t, Declaration>>, 2> pieces;
    std::array<std::unordered_map<size_t, int>, 2> counts;
    for (const int side : {0, 1}) {
      for (const Declaration piece : declarations_in(tokens[side]))
        ++counts[side][pieces[side].emplace_back(hash_of(piece), piece).first];
    }
    for (size_t old = 0, now = 0; old < pieces[0].size() || now < pieces[1].size();) {
      const auto* was = old < pieces[0].size() ? &pieces[0][old] : nullptr;
      const auto* is = now < pieces[1].size() ? &pieces[1][now] : nullptr;
      const bool was_removed = was != nullptr && counts[1][was->first] == 0;
      const bool is_added = is != nullptr && counts[0][is->first] == 0;
      if (was != nullptr && is != nullptr &&
          (was->first == is->first || (was_removed && is_added && compare_classes(was->second, is->second, scope)))) {
        ++old;
        ++now;
      } else if (was_removed && (!is_added || !class_body(was->second) || !has_partner(was->second, pieces[1], now))) {
        if (!set_aside(pieces[0][old++].second, scope)) return false;
      } else if (!is_added || !set_aside(pieces[1][now++].second, scope)) {
        return false;
      }
    }
    return true;
  }

  static size_t head_of_class(Declaration declaration) {
    const auto body = class_body(declaration);
    if (!body) return 0;
    return llvm::hash_combine(hash_of(declaration.take_front(*body)),
                              hash_of(declaration.drop_front(past_brackets(declaration, *body))));
  }

  static bool has_partner(Declaration old, llvm::ArrayRef<std::pair<size_t, Declaration>> pieces, size_t now) {
    return llvm::any_of(pieces.drop_front(now + 1),
                        [&](const auto& piece) { return head_of_class(piece.second) == head_of_class(old); });
  }

  // A class that the unit uses may still gain and lose members that it does not.
  bool compare_classes(Declaration was, Declaration is, Scope scope) {
    if (scope == Scope::c_file || head_of_class(was) == 0 || head_of_class(was) != head_of_class(is)) return false;
    const auto names = names_if_inert(is, scope);
    if (names && !is_used_outside(names->front(), {was, is})) return false;
    const auto members = [](Declaration whole) {
      const size_t body = *class_body(whole);
      return whole.slice(body + 1, past_brackets(whole, body) - body - 1).drop_back();
    };
    failed_ |= !compare({members(was), members(is)}, Scope::cxx_class);
    return true;
  }

  bool set_aside(Declaration declaration, Scope scope) {
    const auto names = names_if_inert(declaration, scope);
    if (!names) return false;
    names_.insert(names->begin(), names->end());
    inert_.push_back(declaration);
    return true;
  }

  const std::array<std::vector<RawToken>, 2> sides_;
  std::vector<Declaration> inert_;
  std::set<llvm::StringRef> names_;
  bool failed_ = false;
};

}  // namespace

bool differs_only_in_unused_declarations(const std::string& base, const std::string& head, bool is_cxx,
                                         const Session& session) {
  // With these, equal text in another place means something else.
  for (const char* builtin : {"__builtin_LINE", "__builtin_COLUMN", "__builtin_FILE", "__builtin_source_location"}) {
    if (contains(head, builtin)) return false;
  }
  const auto is_ours = [&](llvm::StringRef file) { return !file.starts_with("/usr/") || session.is_ours(file.str()); };
  return Screen(raw_tokens(base, is_ours), raw_tokens(head, is_ours))
      .passes(is_cxx ? Scope::cxx_namespace : Scope::c_file);
}

}  // namespace flakecov
