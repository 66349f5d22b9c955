#include "instrument/pass/screen/unused_declarations.h"

#include <llvm/ADT/DenseSet.h>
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

// Sets aside each declaration that differs, then each that names one of those, and so on. It passes if all of them are
// inert: the rest of the unit is then the same, and names none of them.
class Screen {
 public:
  // With `by_member`, a class stays where it is enough to set some of its members aside.
  Screen(const BothTokens& sides, const Session& session, bool by_member)
      : sides_(sides), session_(session), by_member_(by_member) {}

  bool passes(Scope scope) {
    if (!compare({sides_[0], sides_[1]}, scope)) return false;
    if (aside_.tokens.empty()) return true;

    std::vector<Declaration> ours;
    for (const std::vector<RawToken>& side : sides_) {
      llvm::copy_if(declarations_in(side), std::back_inserter(ours), [&](Declaration piece) { return is_ours(piece); });
    }
    for (size_t followed = 0; followed < aside_.names.size();) {
      followed = aside_.names.size();
      if (!llvm::all_of(ours, [&](Declaration piece) { return follow(piece, scope); })) return false;
    }
    return llvm::none_of(aside_.names, is_used_unwritten) && llvm::none_of(ours, acts_unnamed) &&
           llvm::none_of(sides_, [&](Declaration side) { return names_any_aside(side); });
  }

 private:
  struct Aside {
    llvm::DenseSet<const RawToken*> tokens;
    llvm::DenseSet<llvm::StringRef> names;
  };

  bool is_ours(Declaration declaration) const {
    const llvm::StringRef file = declaration.front().file;
    return !file.starts_with("/usr/") || session_.is_ours(file.str());
  }

  bool names_any_aside(Declaration tokens) const {
    return llvm::any_of(tokens, [&](const RawToken& token) {
      return token.is_name && aside_.names.contains(token.text) && !aside_.tokens.contains(&token);
    });
  }

  // What both sides have must be in the same order.
  bool compare(std::array<Declaration, 2> tokens, Scope scope) {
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

  static bool has_partner(Declaration old, llvm::ArrayRef<std::pair<size_t, Declaration>> pieces, size_t now) {
    return llvm::any_of(pieces.drop_front(now + 1),
                        [&](const auto& piece) { return head_of_class(piece.second) == head_of_class(old); });
  }

  bool compare_classes(Declaration was, Declaration is, Scope scope) {
    return head_of_class(was) != 0 && head_of_class(was) == head_of_class(is) &&
           try_members(scope, [&] { return compare({members_of(was), members_of(is)}, Scope::cxx_class); });
  }

  bool follow(Declaration declaration, Scope scope) {
    if (!names_any_aside(declaration)) return true;
    if (scope == Scope::cxx_class && befriends_class(declaration)) return set_tokens_aside(declaration);
    const auto follow_members = [&] {
      const auto members = declarations_in(members_of(declaration));
      return llvm::all_of(members, [&](Declaration member) { return follow(member, Scope::cxx_class); }) &&
             !names_any_aside(declaration);
    };
    return (class_body(declaration) && try_members(scope, follow_members)) || set_aside(declaration, scope);
  }

  // An attempt that fails leaves nothing behind.
  bool try_members(Scope scope, llvm::function_ref<bool()> attempt) {
    if (!by_member_ || scope == Scope::c_file) return false;
    Aside before = aside_;
    if (attempt()) return true;
    aside_ = std::move(before);
    return false;
  }

  bool set_aside(Declaration declaration, Scope scope) {
    const auto names = names_if_inert(declaration, scope);
    if (!names) return false;
    aside_.names.insert(names->begin(), names->end());
    return set_tokens_aside(declaration);
  }

  bool set_tokens_aside(Declaration declaration) {
    constexpr size_t most_tokens = 100'000;  // beyond this, parsing is as quick
    for (const RawToken& token : declaration) aside_.tokens.insert(&token);
    return aside_.tokens.size() <= most_tokens;
  }

  const BothTokens& sides_;
  const Session& session_;
  const bool by_member_;
  Aside aside_;
};

}  // namespace

bool differs_only_in_unused_declarations(const BothTokens& sides, bool is_cxx, const Session& session) {
  if (!is_cxx) return Screen(sides, session, false).passes(Scope::c_file);
  // A member may have a common name in a class that nothing uses, or the other way round.
  return Screen(sides, session, true).passes(Scope::cxx_namespace) ||
         Screen(sides, session, false).passes(Scope::cxx_namespace);
}

}  // namespace flakecov
