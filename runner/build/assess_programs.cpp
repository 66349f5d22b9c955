#include <algorithm>

#include "instrument/command/flag_table.h"
#include "instrument/records/object_change.h"
#include "runner/build/assessment.h"
#include "runner/build/entry_probed_links.h"
#include "runner/build/kept_objects.h"
#include "runner/build/mentions.h"
#include "runtime/hits.h"

namespace flakecov {
namespace {

template <class Element>
void keep_distinct(std::vector<Element>& elements) {
  std::ranges::sort(elements);
  elements.erase(std::unique(elements.begin(), elements.end()), elements.end());
}

std::set<std::string> uncompiled_inputs(const BuiltProject& project) {
  std::set<std::string> paths;
  for (const ChangedInput& input : project.inputs) {
    if (!input.compiled) paths.insert(input.path);
  }
  return paths;
}

std::set<std::string> headers_that_the_build_gained_or_lost(const BuiltProject& project) {
  std::set<std::string> names;
  for (const ChangedInput& input : project.inputs) {
    if (input.is_output && input.status != FileStatus::modified && language_of(input.path, false).ends_with("-header"))
      names.insert(fs::path(input.path).filename());
  }
  return names;
}

Doubt lacking_probes(const std::string& file) {
  return {"stale-object", file + " was not built with all the probes that this change needs",
          "Build the test programs in the --build command, not in the test command."};
}

// What one unit means for every program that holds it.
class UnitAssessor {
 public:
  UnitAssessor(const BuildFacts& facts, const BuiltProject& project)
      : facts_(facts), embedded_(uncompiled_inputs(project)), seekers_(headers_that_the_build_gained_or_lost(project)) {
    for (const auto& [path, hash] : facts.base != nullptr ? facts.head.system_files : PathHashes{}) {
      const auto old = facts.base->system_files.find(path);
      if (old == facts.base->system_files.end() || old->second != hash) changed_system_files_.insert(path);
    }
    a_module_changed_ = std::ranges::any_of(facts.records.units(), [](const BuiltUnit& built) {
      return built.unit.kind == UnitKind::modular && built.change.affected();
    });
  }

  const Module& assess(const BuiltUnit& built) {
    const auto [entry, is_new] = known_.try_emplace(&built);
    if (is_new) fill(built, entry->second);
    return entry->second;
  }

 private:
  void fill(const BuiltUnit& built, Module& module) {
    const Findings& findings = built.findings;
    const std::string source = facts_.session.display_path(built.unit.source);
    module.doubts.assign(findings.doubts.begin(), findings.doubts.end());
    module.bindings.assign(findings.bindings.begin(), findings.bindings.end());
    for (const Probe& probe : findings.probes) module.slots.push_back(probe.slot);
    for (Change change : findings.program_changes) {
      if (change.file.empty()) change.file = source;
      module.changes.push_back(std::move(change));
    }

    const bool is_compared = has_both_fingerprints(built.unit, built.change);
    if (!is_compared && !findings.compared && findings.doubts.empty() && built.unit.kind == UnitKind::source &&
        built.change.affected()) {
      module.doubts.push_back(lacking_fingerprints(source, built.unit.fingerprints.empty()));
    }
    if (!built.fits_change()) module.doubts.push_back(lacking_probes(source));
    if (built.unit.kind == UnitKind::assembly && built.change.affected()) {
      module.changes.push_back({source, 0, "link", "assembly takes no probes"});
    }
    if (built.unit.kind == UnitKind::modular && a_module_changed_ && !is_compared) {
      module.doubts.push_back({"modules", "code that is built with C++20 modules has changed, and takes no probes",
                               "Rerun the test to see whether the failure repeats."});
    }
    for (const std::string& file : embedded_.embedded_in(built.unit)) {
      module.changes.push_back({facts_.session.display_path(file), 0, "file", "embedded by " + source});
    }
    if (seekers_.any_in(built.unit)) {
      module.changes.push_back({source, 0, "file", "asks for a header that the build newly makes, or no longer does"});
    }
    const bool is_exact = built.unit.is_exact && (!built.change.base || built.change.base->is_exact);
    if (!is_compared || !is_exact || findings.compared) add_system_change(built, module);
  }

  void add_system_change(const BuiltUnit& built, Module& module) const {
    if (changed_system_files_.empty()) return;
    Words inputs = built.system_inputs;
    inputs.push_back(compiler_path(built.unit.compiler));
    // A header that no unit of the base read is news only if the unit has no reason of its own to read it.
    const auto changed = std::ranges::find_if(inputs, [&](const std::string& path) {
      return changed_system_files_.contains(path) &&
             (facts_.base->system_files.contains(path) || !built.change.affected());
    });
    if (changed != inputs.end()) module.changes.push_back({*changed, 0, "system-library", "has changed", true});
  }

  const BuildFacts& facts_;
  EmbeddedFiles embedded_;
  Seekers seekers_;
  std::set<std::string> changed_system_files_;
  bool a_module_changed_ = false;
  std::map<const BuiltUnit*, Module> known_;
};

template <class Element>
void extend(std::vector<Element>& elements, const std::vector<Element>& more) {
  elements.insert(elements.end(), more.begin(), more.end());
}

// No probe can stand where the C library refers to main, or to a replaced malloc.
void add_exported(const SymbolChanges& exported, const BuiltLink& link, const BuildRecords& records, Module& module) {
  for (const auto& [symbol, news] : exported) {
    if (news.mergeable || news.only_exists) continue;
    if (is_known_outside(symbol, link, records)) module.changes.push_back(news.change);
    module.symbol_changes.push_back(news.change);
  }
}

void add_entry_probes(const BuiltLink& link, const SymbolChanges& symbols, const BuildFacts& facts, Module& module,
                      BuiltProject& project) {
  const Findings& findings = link.findings;
  if (!fits_change(link, facts.session)) {
    module.doubts.push_back(lacking_probes(facts.session.display_path(link.output)));
  }
  for (const Probe& probe : findings.probes) module.slots.push_back(project.probes.emplace_back(probe).slot);
  module.changes.insert(module.changes.end(), findings.program_changes.begin(), findings.program_changes.end());
  module.doubts.insert(module.doubts.end(), findings.doubts.begin(), findings.doubts.end());
  std::ranges::copy(overlooked_changes(link, symbols, facts.records).changes, std::back_inserter(module.changes));
  project.definitions.insert(link.definitions.begin(), link.definitions.end());
  add_exported(exported_by(link, facts.records), link, facts.records, module);
}

}  // namespace

std::vector<Module> compare_links(const BuildRecords& records, const Manifest* base, const Session& session,
                                  const StateFolder& state, SymbolChanges& symbols) {
  std::optional<LinkChanges> changes;
  if (base != nullptr) changes.emplace(*base, records, session, state);
  std::vector<Module> modules;
  for (const BuiltLink& link : records.links()) {
    Module& module = modules.emplace_back(Module{.path = link.output, .is_static = link.is_static});
    if (changes && link.observed) changes->compare(link, module, symbols);
  }
  return modules;
}

void assess_programs(const BuildFacts& facts, BuiltProject& project) {
  SymbolChanges symbols;
  project.modules = compare_links(facts.records, facts.base, facts.session, facts.state, symbols);
  add_symbols_between_links(facts.records, facts.session, symbols);
  project.probes.clear();
  project.definitions.clear();
  UnitAssessor units(facts, project);
  auto module = project.modules.begin();
  for (const BuiltLink& link : facts.records.links()) {
    const std::string name = facts.session.display_path(link.output);
    module->hash = facts.hashes.exact(link.output);
    if (!link.observed || link.is_outdated) {
      module->doubts.push_back(
          {"unobserved-link",
           name + (link.observed ? " is older than its objects" : " does not link with flakecov's runtime"),
           "The runtime needs the C library, and a linker that takes --trace."});
    }
    for (const BuiltUnit* built : facts.session.base.empty() ? std::vector<BuiltUnit*>{} : link.units) {
      const Module& part = units.assess(*built);
      extend(module->changes, part.changes);
      extend(module->doubts, part.doubts);
      extend(module->bindings, part.bindings);
      extend(module->slots, part.slots);
      // Debug information and unused data may differ where no code does.
      if (built->holds_change() || built->change.affected()) {
        module->file_changes.push_back({facts.session.display_path(built->unit.source), 0, "file",
                                        "is compiled into " + name, !built->holds_change()});
      }
    }
    add_entry_probes(link, symbols, facts, *module, project);
    keep_distinct(module->changes);
    keep_distinct(module->doubts);
    keep_distinct(module->symbol_changes);
    keep_distinct(module->slots);
    ++module;
  }

  for (const BuiltUnit& built : facts.records.units()) {
    if (!built.fits_change()) continue;
    project.probes.insert(project.probes.end(), built.findings.probes.begin(), built.findings.probes.end());
  }
  keep_distinct(project.probes);
  project.slot_count = std::min<size_t>(slots_given(facts.state), FLAKECOV_SLOT_COUNT);
  // The list of slots may have been lost, and the hits of a slot beyond the count are never read.
  for (const Probe& probe : project.probes) project.slot_count = std::max(project.slot_count, probe.slot + 1);
}

}  // namespace flakecov
