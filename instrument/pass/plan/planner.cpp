#include "instrument/pass/plan/planner.h"

#include "instrument/objects/symbol_names.h"
#include "instrument/pass/plan/explanations.h"
#include "instrument/pass/plan/start_up_changes.h"

namespace flakecov {

using namespace llvm;

namespace {

// Each unit that uses it has a copy, or may inline one.
bool is_mergeable(const GlobalValue& symbol) {
  return symbol.hasLinkOnceLinkage() || symbol.hasWeakODRLinkage() || symbol.hasAvailableExternallyLinkage();
}

bool is_sole_definition(const GlobalValue& symbol) {
  return !symbol.isDeclaration() && !symbol.hasLocalLinkage() && !is_mergeable(symbol) &&
         !symbol.getName().starts_with("llvm.");
}

class Planner : Comparison {
 public:
  explicit Planner(const Comparison& comparison) : Comparison(comparison) {}

  std::optional<PassResult> run() {
    pairing_.compare_all();
    placement_.place_differences(pairing_.pairs());
    for (SymbolPair& pair : pairing_.pairs()) place_edits(pair);
    for (const GlobalValue& symbol : head.module->global_values()) place_if_new(symbol);
    if (everything) place_everywhere(*everything, [](const Definition&) { return true; });
    placement_.settle();
    for (const DisputedBranch& branch : disputed) place_dispute(branch);
    if (!everything && !only_explains) lift_out_of_hot_leaves();
    if (session.granularity == Granularity::whole_class) widen_to_classes();
    start_up_.hand_up_built_variables(placement_, everything ? &*everything : nullptr);

    start_up_.report(placement_, findings_);
    report_assembly();
    if (is_partial && reaches_beyond_probes()) return std::nullopt;
    export_changes();
    findings_.compared = true;
    findings_.explanations = explain(base, head, pairing_, placement_);
    findings_.explanations.only_bodies_differ = only_bodies_differ;
    if (start_up_.has_any(placement_)) findings_.explanations.covered.insert(start_up_name);
    PassResult result{findings_};
    only_explains ? void(result.causes = causes())
                  : write_probes(placement_.probes(), head.sites, session, slots_for, result);
    return result;
  }

 private:
  std::map<std::string, Change> causes() {
    std::map<std::string, Change> found = find_causes(head, pairing_, placement_);
    std::set<Change> at_start = findings_.program_changes;
    for (const TestBinding& binding : findings_.bindings) at_start.insert(binding.change);
    if (!at_start.empty()) found[start_up_name] = *std::ranges::min_element(at_start, {}, &Change::weak);
    return found;
  }

  const Definition* own_definition(const Side& side, const GlobalValue* symbol) const {
    const Definition* definition = side.definition_of(symbol);
    return definition != nullptr && definition->is_ours ? definition : nullptr;
  }

  // Equal IR from Clang does not prove equal behaviour under another compiler, so an edit is at least a weak change.
  void place_edits(SymbolPair& pair) {
    const Definition* was = own_definition(base, pair.base);
    const Definition* is = own_definition(head, pair.head);
    if (was == nullptr || is == nullptr) return;
    if (was->foreign_options != is->foreign_options) {
      placement_.probe_entry_or_hand_up(
          pair, describer_.symbol(*pair.head, "is under a changed pragma or attribute that Clang ignores", true));
    }
    if (isa<GlobalVariable>(pair.head) && cast<GlobalVariable>(pair.head)->isConstant()) return;
    std::multiset<size_t> old_texts;
    std::set<std::pair<size_t, int>> old_places;
    for (const StatementText& statement : was->statements) {
      old_texts.insert(statement.hash);
      old_places.emplace(statement.hash, view.head_place(statement.place).line);
    }
    const auto edited_line = [&](const StatementText& text) {
      return view.edited_line(text.place.file, text.place.line, text.last_line);
    };
    std::vector<StatementText> statements = is->statements;
    // Of two equal statements, the one that has a twin at the base is the one that stands where it stood.
    std::ranges::partition(statements, [&](const StatementText& text) {
      return !edited_line(text) && old_places.contains({text.hash, text.place.line});
    });
    for (const StatementText& statement : statements) {
      if (const auto old = old_texts.find(statement.hash); old != old_texts.end()) {
        old_texts.erase(old);
        continue;
      }
      const auto line = edited_line(statement);
      const Change change = describer_.at({statement.place.file, line.value_or(statement.place.line)}, "edit",
                                          line ? "edited" : "a macro that it uses was edited", true);
      if (statement.site == no_site) {
        placement_.probe_entry_or_hand_up(pair, change);
      } else if (placement_.holds_site(pair.head, statement.site)) {
        placement_.probe(*pair.head, statement.site, change);
      }
    }
  }

  void place_if_new(const GlobalValue& symbol) {
    SymbolPair* pair = pairing_.pair_of(&symbol);
    if (symbol.isDeclaration() || (pair != nullptr && !pair->base->isDeclaration())) return;
    const Definition* definition = own_definition(head, &symbol);
    const bool is_freshly_written =
        definition != nullptr &&
        view.edited_line(definition->place.file, definition->place.line, definition->place.line);
    // Anything else that is new can be reached only through changed code.
    const bool may_replace_another = is_sole_definition(symbol) || (pair != nullptr && definition != nullptr);
    if (!is_freshly_written && !may_replace_another) return;
    const Change change = describer_.symbol(symbol, "is new here");
    const bool is_probed = placement_.probe_entry(symbol, change);
    if (pair != nullptr && (!is_probed || pair->base->hasExternalWeakLinkage())) placement_.hand_up(*pair, change);
    if (is_sole_definition(symbol))
      findings_.exported[symbol.getName().str()] = {.change = change, .only_exists = is_probed};
  }

  void place_everywhere(const Change& change, const std::function<bool(const Definition&)>& wanted) {
    for (const GlobalValue& symbol : head.module->global_values()) {
      const Definition* definition = own_definition(head, &symbol);
      if (definition == nullptr || !wanted(*definition) || placement_.probe_entry(symbol, change)) continue;
      if (SymbolPair* pair = pairing_.pair_of(&symbol)) placement_.hand_up(*pair, change);
    }
  }

  // Only an edit outside the functions can change what untouched text means.
  bool declarations_may_differ() {
    if (flags_differ) return true;
    for (const auto& [file, lines] : head.live_lines) {
      for (const Hunk& hunk : view.hunks(file)) {
        const Place first{file, hunk.head_start - 1};
        const auto around = functions_around(first);
        const bool is_inside = any_of(around, [&](const GlobalValue* function) {
          const Definition& definition = *head.definition_of(function);
          return !definition.is_constexpr && hunk.head_start + hunk.head_count <= definition.last_line;
        });
        if (!is_inside) return true;
      }
    }
    return placement_.has_handed_up();
  }

  std::vector<const GlobalValue*> functions_around(const Place& place) const {
    std::vector<const GlobalValue*> functions;
    for (const Function& function : *head.module) {
      const Definition* definition = own_definition(head, &function);
      if (definition != nullptr && definition->place.file == place.file && definition->place.line <= place.line &&
          place.line <= definition->last_line) {
        functions.push_back(&function);
      }
    }
    return functions;
  }

  void place_dispute(const DisputedBranch& branch) {
    if (!declarations_differ_) declarations_differ_ = declarations_may_differ();
    // The line before the branch is its #if.
    const auto functions = functions_around({branch.place.file, branch.place.line - 1});
    const bool is_probed =
        any_of(functions, [&](auto* function) { return !placement_.sites_probed_in(function).empty(); });
    if (!branch.edited && !is_probed && !*declarations_differ_) return;
    const Change change =
        describer_.at(branch.place, branch.edited ? "function" : "edit",
                      "Clang and the real compiler take different branches of this #if", !branch.edited);
    for (const GlobalValue* function : functions) {
      SymbolPair* pair = pairing_.pair_of(function);
      if (!placement_.probe_entry(*function, change) && pair != nullptr) placement_.hand_up(*pair, change);
    }
    if (functions.empty() && branch.edited) {
      findings_.doubts.insert({"disputed-branch",
                               change.file + ":" + std::to_string(change.line) +
                                   " changed in a branch of an #if that Clang and the real compiler do not agree on",
                               "Rerun the test to see whether the failure repeats."});
    } else if (functions.empty()) {
      findings_.program_changes.insert(change);
    }
  }

  // Not where other units call it.
  void lift_out_of_hot_leaves() {
    for (SymbolPair& pair : pairing_.pairs()) {
      if (!is_sole_definition(*pair.head)) placement_.lift_out_of_hot_leaf(pair);
    }
  }

  void widen_to_classes() {
    std::map<std::string, Change> scopes;
    for (const SymbolPair& pair : pairing_.pairs()) {
      const Definition* definition = own_definition(head, pair.head);
      const bool differs = any_of(pair.differences, [](const Difference& found) { return !found.moved_only; });
      if (definition == nullptr || !differs) continue;
      scopes.try_emplace(definition->scope, describer_.at(describer_.place_of(*pair.head), "class",
                                                          "its class or file has a change, and counts as a whole"));
    }
    for (const auto& [scope, change] : scopes) {
      place_everywhere(change, [&scope = scope](const Definition& definition) { return definition.scope == scope; });
    }
  }

  bool reaches_beyond_probes() const {
    return placement_.has_handed_up() || !findings_.program_changes.empty() || !findings_.bindings.empty() ||
           !findings_.doubts.empty();
  }

  void report_assembly() {
    if (base.module->getModuleInlineAsm() == head.module->getModuleInlineAsm()) return;
    findings_.program_changes.insert({"", 0, "link", "assembly outside any function has changed"});
  }

  void export_changes() {
    for (const GlobalValue& symbol : base.module->global_values()) {
      if (is_sole_definition(symbol) && head.module->getNamedValue(symbol.getName()) == nullptr) {
        findings_.exported[symbol.getName().str()] = {describer_.symbol(symbol, "is no longer defined here")};
      }
    }
    for (const SymbolPair& pair : pairing_.pairs()) {
      if (pair.head->hasLocalLinkage() && pair.base->hasLocalLinkage()) continue;
      const std::string name = pair.head->getName().str();
      const Change* handed_up = placement_.handed_up(pair);
      const bool is_defined = !pair.head->isDeclaration() || is_sole_definition(*pair.base);
      if (handed_up != nullptr && is_defined) {
        findings_.exported[name] = {*handed_up, !is_sole_definition(*pair.head) && !is_sole_definition(*pair.base)};
      }
    }
    for (const Function& function : *head.module) {
      const std::set<int>& sites = placement_.sites_probed_in(&function);
      if (!is_mergeable(function) || sites.empty() || findings_.exported.contains(function.getName().str())) continue;
      SymbolChange news{.change = {.weak = true}, .mergeable = true, .is_probed = true};
      for (const int site : sites) {
        for (const Change& change : placement_.probes().at(site)) {
          if (news.change.kind.empty() || (news.change.weak && !change.weak)) news.change = change;
        }
      }
      findings_.exported[function.getName().str()] = news;
    }
  }

  Pairing pairing_{base, head, view};
  Describer describer_{base, head, view, session, pairing_.moved_text()};
  StartUpChanges start_up_{base, head, pairing_, describer_};
  Placement placement_{head, view, describer_};
  Findings findings_;
  std::optional<bool> declarations_differ_;
};

}  // namespace

std::optional<PassResult> plan_probes(const Comparison& comparison) { return Planner(comparison).run(); }

}  // namespace flakecov
