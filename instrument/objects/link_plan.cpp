#include "instrument/objects/link_plan.h"

#include <algorithm>

#include "instrument/objects/symbol_names.h"

namespace flakecov {
namespace {

// Beyond this, a list of names tells nobody anything, and each costs a slot.
constexpr size_t most_named_symbols = 300;

// Null unless the symbol has changed in a way that the object's own probes do not show.
const SymbolChange* news_for(const Symbol& symbol, const SymbolChanges& symbols, const LinkedObject& object) {
  const auto found = symbol.is_local() ? symbols.end() : symbols.find(symbol.name);
  if (found == symbols.end()) return nullptr;
  const SymbolChange& news = found->second;
  const auto has_probed_it = [&](const FormerObject& base) {
    return base.findings != nullptr && !is_news_to(news, base.findings->exported, symbol.name);
  };
  if (!object.bases.empty() && std::ranges::all_of(object.bases, has_probed_it)) return nullptr;
  if (news.is_probed) return symbol.section != 0 ? &news : nullptr;
  // A new function has a probe, so it is a change only to code that asks whether it exists.
  const bool may_be_absent = symbol.binding() == STB_WEAK && symbol.section == 0;
  return !news.only_exists || may_be_absent ? &news : nullptr;
}

class ObjectPlanner {
 public:
  ObjectPlanner(const Object& object, ObjectPlan& plan) : object_(object), code_(object), plan_(plan) {
    for (const SymbolFingerprint& definition : code_.definitions) {
      if (definition.atom) definitions_of_atom_.emplace(*definition.atom, &definition);
    }
  }

  void compare(const FormerObject& base, const KnownCopy& is_known_copy) {
    if (base.findings != nullptr) export_findings(*base.findings);
    if (!base.fingerprints) return;
    excused_ = base.findings != nullptr ? code_shaped_by_probes(base.may_inline) : std::set<size_t>{};
    std::set<uint64_t> keys;
    std::vector<const SymbolFingerprint*> changed;
    for (const SymbolFingerprint& definition : code_.definitions) {
      keys.insert(definition.key);
      if (differs(definition, base.fingerprints->find(definition.key), base, is_known_copy))
        changed.push_back(&definition);
    }
    const auto blame = [&](const std::string& name, uint64_t key, bool is_root, const std::string& what) {
      Change change = base.cause;
      if (!change.detail.empty()) return change;
      const std::string subject = changed.size() > most_named_symbols ? "one of many functions" : readable_name(name);
      change.detail = subject + (base.is_exact ? " " : " perhaps ") + what;
      plan_.definitions.push_back({change, is_root ? start_up_name : portable_name(name), key, !base.is_exact});
      return change;
    };
    for (const SymbolFingerprint* definition : changed) {
      const bool is_new = !base.fingerprints->find(definition->key);
      const Change change = blame(definition->name, definition->key, definition->is_root,
                                  is_new                     ? "is new"
                                  : is_function(*definition) ? "has other machine code"
                                                             : "has changed");
      if (is_new && is_function(*definition) && definition->linkage == Linkage::sole) {
        export_change(definition->name, {.change = change, .only_exists = true});
      }
      definition->atom ? mark(*definition->atom, change) : report(*definition, change);
    }
    for (const FingerprintTable::Named& gone : base.fingerprints->named()) {
      const bool is_covered =
          base.findings != nullptr && (gone.is_root ? base.findings->explanations.covered.contains(start_up_name)
                                                    : base.findings->exported.contains(gone.name));
      if (keys.contains(gone.key) || is_covered) continue;
      const Change change = blame(gone.name, gone.key, gone.is_root, "is no longer defined as it was");
      gone.is_root ? void(plan_.program_changes.insert(change)) : export_change(gone.name, {change});
    }
    for (ChangedDefinition& definition : plan_.definitions)
      definition.is_exported = exported_.contains(definition.change);
  }

  void follow(const SymbolChanges& symbols, const LinkedObject& linked) {
    for (size_t index = 0; index < object_.symbols.size(); ++index) {
      const Symbol& symbol = object_.symbols[index];
      const SymbolChange* news = news_for(symbol, symbols, linked);
      if (news == nullptr) continue;
      if (const auto copy = news->is_probed ? code_.atoms.at(symbol.section, 0) : std::nullopt) {
        mark(*copy, news->change);
      } else {
        for (const size_t user : code_.users_of_symbol[index]) mark(user, news->change);
      }
    }
  }

 private:
  bool is_function(const SymbolFingerprint& definition) const {
    return definition.atom && code_.atoms.all()[*definition.atom].kind == AtomKind::function;
  }

  bool is_code(size_t atom) const { return object_.sections[code_.atoms.all()[atom].section].has_flag(SHF_EXECINSTR); }

  // A copy that was inlined away cannot be the one that the linker keeps.
  void export_findings(const Findings& findings) {
    std::set<std::string_view> defined;
    for (const SymbolFingerprint& definition : code_.definitions) defined.insert(definition.name);
    for (const auto& [name, news] : findings.exported) {
      if (!news.only_exists && (!news.mergeable || defined.contains(name))) export_change(name, news);
    }
  }

  // What a function holds decides whether its callers inline it, and which registers they save.
  std::set<size_t> code_shaped_by_probes(bool with_callers) const {
    std::set<size_t> atoms;
    for (std::vector<size_t> open = code_.probed_atoms; !open.empty();) {
      const size_t atom = open.back();
      open.pop_back();
      if (!is_code(atom) || !atoms.insert(atom).second || !with_callers) continue;
      open.insert(open.end(), code_.users_of_atom[atom].begin(), code_.users_of_atom[atom].end());
    }
    return atoms;
  }

  bool differs(const SymbolFingerprint& definition, std::optional<uint64_t> was, const FormerObject& base,
               const KnownCopy& is_known_copy) const {
    if (was == definition.fingerprint) return false;
    if (base.findings == nullptr) return was || definition.linkage != Linkage::mergeable || !is_known_copy(definition);
    // Only changed code can reach a new symbol that is local or a copy.
    if (!was && definition.linkage != Linkage::sole && !definition.is_root) return false;
    if (!was && base.findings->exported.contains(definition.name)) return false;
    if (definition.atom && excused_.contains(*definition.atom)) return false;
    const Explanations& explanations = base.findings->explanations;
    const std::string name = definition.is_root ? start_up_name : portable_name(definition.name);
    // Against inexact code a difference proves little, and the edits have their probes.
    const bool was_compared_by_name = name != start_up_name && name != lambda_name;
    if (!base.is_exact && explanations.only_bodies_differ && was_compared_by_name) return false;
    return !explanations.account_for(name, was, definition.fingerprint);
  }

  void mark(size_t first, const Change& change) {
    std::set<size_t>& marked = marked_[change];
    for (std::vector<size_t> open{first}; !open.empty();) {
      const size_t index = open.back();
      open.pop_back();
      const Atom& atom = code_.atoms.all()[index];
      if (excused_.contains(index) || !marked.insert(index).second) continue;
      if (atom.kind == AtomKind::function) {
        plan_.probes[atom.section].insert(change);
        continue;
      }
      for (auto [at, end] = definitions_of_atom_.equal_range(index); at != end; ++at) report(*at->second, change);
      open.insert(open.end(), code_.users_of_atom[index].begin(), code_.users_of_atom[index].end());
    }
  }

  // For changed data, which can take no probe.
  void report(const SymbolFingerprint& definition, const Change& change) {
    if (definition.is_root) {
      plan_.program_changes.insert(change);
    } else if (definition.linkage != Linkage::local) {
      export_change(definition.name, {.change = change, .mergeable = definition.linkage == Linkage::mergeable});
    }
  }

  void export_change(const std::string& name, const SymbolChange& news) {
    add_symbol_change(plan_.exported, name, news);
    exported_.insert(news.change);
  }

  const Object& object_;
  const MachineCode code_;
  ObjectPlan& plan_;
  std::multimap<size_t, const SymbolFingerprint*> definitions_of_atom_;
  std::set<size_t> excused_;
  std::map<Change, std::set<size_t>> marked_;
  std::set<Change> exported_;
};

}  // namespace

std::vector<ObjectPlan> plan_entry_probes(const std::vector<LinkedObject>& objects, const SymbolChanges& imported,
                                          const KnownCopy& is_known_copy) {
  std::vector<ObjectPlan> plans(objects.size());
  for (size_t i = 0; i < objects.size(); ++i) {
    if (objects[i].bases.empty()) continue;
    try {
      const Object object = read_object(objects[i].bytes);
      ObjectPlanner planner(object, plans[i]);
      for (const FormerObject& base : objects[i].bases) planner.compare(base, is_known_copy);
    } catch (const UnusableObject& fault) {
      plans[i].fault = fault.what();
    }
  }
  SymbolChanges followed;
  for (SymbolChanges news = imported;; news.clear()) {
    for (const ObjectPlan& plan : plans) {
      for (const auto& [name, change] : plan.exported) {
        // Adding a function is common, and asking for one is rare. That is left to `imported`.
        if (!change.only_exists && add_symbol_change(followed, name, change)) add_symbol_change(news, name, change);
      }
    }
    if (news.empty()) return plans;
    for (size_t i = 0; i < objects.size(); ++i) {
      try {
        const Object object = read_object(objects[i].bytes);
        const auto has_changed = [&](const Symbol& symbol) { return news_for(symbol, news, objects[i]) != nullptr; };
        if (std::ranges::any_of(object.symbols, has_changed)) ObjectPlanner(object, plans[i]).follow(news, objects[i]);
      } catch (const UnusableObject&) {
        continue;  // it has no fingerprints, which the comparison of builds takes into account
      }
    }
  }
}

}  // namespace flakecov
