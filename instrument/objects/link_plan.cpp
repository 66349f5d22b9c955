#include "instrument/objects/link_plan.h"

#include <algorithm>

#include "instrument/objects/symbol_names.h"

namespace flakecov {
namespace {

// Beyond this, a list of names tells nobody anything, and each costs a slot.
constexpr size_t most_named_symbols = 100;

class ObjectPlanner {
 public:
  ObjectPlanner(const Object& object, ObjectPlan& plan) : object_(object), code_(object), plan_(plan) {
    for (const SymbolFingerprint& definition : code_.definitions) {
      if (definition.atom) definitions_of_atom_.emplace(*definition.atom, &definition);
    }
  }

  void compare(const FormerObject& base, const KnownCopy& is_known_copy) {
    std::set<uint64_t> keys;
    std::vector<const SymbolFingerprint*> changed;
    for (const SymbolFingerprint& definition : code_.definitions) {
      keys.insert(definition.key);
      const auto was = base.fingerprints.find(definition.key);
      const bool is_same =
          was ? *was == definition.fingerprint : definition.linkage == Linkage::mergeable && is_known_copy(definition);
      if (!is_same) changed.push_back(&definition);
    }
    const auto blame = [&](const std::string& name, const std::string& what) {
      Change change = base.cause;
      if (!change.detail.empty()) return change;
      change.detail = changed.size() > most_named_symbols ? "many functions have other machine code"
                                                          : readable_name(name) + " " + what;
      return change;
    };
    for (const SymbolFingerprint* definition : changed) {
      const bool is_new = !base.fingerprints.find(definition->key);
      const bool is_function = definition->atom && code_.atoms.all()[*definition->atom].kind == AtomKind::function;
      const Change change = blame(definition->name, is_new        ? "is new"
                                                    : is_function ? "has other machine code"
                                                                  : "has changed");
      if (is_new && is_function && definition->linkage == Linkage::sole) {
        export_change(definition->name, {.change = change, .only_exists = true});
      }
      definition->atom ? mark(*definition->atom, change) : report(*definition, change);
    }
    for (const FingerprintTable::Named& gone : base.fingerprints.named()) {
      if (keys.contains(gone.key)) continue;
      const Change change = blame(gone.name, "is no longer defined as it was");
      gone.is_root ? void(plan_.program_changes.insert(change)) : export_change(gone.name, {change});
    }
  }

  void follow(const SymbolChanges& symbols) {
    for (size_t index = 0; index < object_.symbols.size(); ++index) {
      const SymbolChange* news = change_of(object_.symbols[index], symbols);
      if (news == nullptr) continue;
      for (const size_t user : code_.users_of_symbol[index]) mark(user, news->change);
    }
  }

  // A new function has a probe, so it is a change only to code that asks whether it exists.
  static const SymbolChange* change_of(const Symbol& symbol, const SymbolChanges& symbols) {
    const auto found = symbol.is_local() ? symbols.end() : symbols.find(symbol.name);
    if (found == symbols.end()) return nullptr;
    const bool may_be_absent = symbol.binding() == STB_WEAK && symbol.section == 0;
    return !found->second.only_exists || may_be_absent ? &found->second : nullptr;
  }

 private:
  void mark(size_t first, const Change& change) {
    for (std::vector<size_t> open{first}; !open.empty();) {
      const size_t index = open.back();
      open.pop_back();
      const Atom& atom = code_.atoms.all()[index];
      if (!marked_.emplace(index, change.weak).second) continue;
      if (atom.kind == AtomKind::function) {
        const auto [probe, is_new] = plan_.probes.try_emplace(atom.section, change);
        if (probe->second.weak && !change.weak) probe->second = change;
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
  }

  const Object& object_;
  const MachineCode code_;
  ObjectPlan& plan_;
  std::multimap<size_t, const SymbolFingerprint*> definitions_of_atom_;
  std::set<std::pair<size_t, bool>> marked_;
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
        const auto has_changed = [&](const Symbol& symbol) {
          return ObjectPlanner::change_of(symbol, news) != nullptr;
        };
        if (std::ranges::any_of(object.symbols, has_changed)) ObjectPlanner(object, plans[i]).follow(news);
      } catch (const UnusableObject&) {
        continue;  // it has no fingerprints, which the comparison of builds takes into account
      }
    }
  }
}

}  // namespace flakecov
