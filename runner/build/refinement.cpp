#include "runner/build/refinement.h"

#include <algorithm>
#include <future>
#include <mutex>

#include "instrument/command/compiler_command.h"
#include "instrument/records/base_copies.h"
#include "instrument/records/object_change.h"
#include "instrument/records/pass_job.h"

namespace flakecov {
namespace {

// Of the unit's text at the base, compiled here and now.
std::optional<FingerprintTable> exact_fingerprints(const BuiltUnit& built, const Session& session,
                                                   const StateFolder& state) {
  const UnitChange& change = built.change;
  const Unit& unit = built.unit;
  if (change.codegen_differs || change.preprocessor_differs || change.follows_changed_link ||
      built.has_unknown_launcher || unit.kind != UnitKind::source || change.base.value().source != unit.source) {
    return std::nullopt;
  }
  const BaseCopies copies = base_copies(session, state, change.inputs);
  Redirection redirection;
  serve_base_copies(copies, redirection);
  // It shows that the compiler saw what we served.
  const std::string mark = "flakecov-base-text";
  const auto text = try_read_file(copies.contains(unit.source) ? copies.at(unit.source) : fs::path(unit.source));
  if (!text) return std::nullopt;
  redirection.serve(unit.source,
                    *text + "\n\n#if __INCLUDE_LEVEL__ == 0\n__asm__(\".ident \\\"" + mark + "\\\"\");\n#endif\n");

  const TemporaryFolder folder;
  const fs::path object = folder.path() / fs::path(unit.output).filename();
  Words words{unit.compiler, "-w", "-c", "-o", object};
  for (const Words& flags : {section_flags, without_precompiled_header, split(built.arguments, '\0')})
    append(words, flags);
  if (!run_process({words, built.directory, redirection.environment()}).ok()) return std::nullopt;
  const std::string bytes = read_file(object);
  try {
    return contains(bytes, mark) ? FingerprintTable::decode(FingerprintTable::encode(MachineCode(read_object(bytes))))
                                 : std::nullopt;
  } catch (const UnusableObject&) {
    return std::nullopt;
  }
}

// What the changes of these definitions, all of one unit, come to.
Refinements refine_unit(const std::vector<const ChangedDefinition*>& definitions, const BuiltUnit& built,
                        const Session& session, const StateFolder& state) {
  const auto head = load_fingerprints(built.unit.fingerprints, state);
  if (!built.change.base || !head) return {};
  const auto base = built.change.base->is_exact ? load_fingerprints(built.change.base->fingerprints, state)
                                                : exact_fingerprints(built, session, state);
  const bool may_ask_clang = session.granularity != Granularity::function && built.change.affected() &&
                             built.pass_key.empty() && built.unit.kind == UnitKind::source;
  std::optional<PassResult> explained;
  Refinements refinements;
  for (const ChangedDefinition* definition : definitions) {
    const auto was = base ? base->find(definition->key) : std::nullopt;
    const auto is = head->find(definition->key);
    const bool may_be_none = base && !definition->is_exported;
    std::optional<Change>& result = refinements[definition->change];
    if (may_be_none && (was == is || built.findings.explanations.account_for(definition->name, was, is))) continue;
    Change change = definition->change;
    if (base) change.detail = replace_all(change.detail, " perhaps ", " ");
    if (may_ask_clang && !explained) {
      PassRequest request = request_for(built.unit, built.change, session, state);
      request.only_explains = true;
      explained = run_pass(request);
    }
    if (explained && explained->findings.doubts.empty()) {
      const bool is_explained = may_be_none && explained->findings.explanations.account_for(definition->name, was, is);
      const auto cause = explained->causes.find(definition->name);
      if (cause == explained->causes.end() && is_explained) continue;
      if (cause != explained->causes.end() && !cause->second.file.empty()) {
        change = cause->second;
        change.weak = is_explained && change.kind == "moved-line";
      }
    }
    if (!result || (result->weak && !change.weak)) result = change;
  }
  return refinements;
}

}  // namespace

std::set<Change> changes_to_refine(const BuiltProject& project, const FailureHits& hits) {
  std::set<Change> direct;
  std::set<Change> all;
  for (const Probe& probe : project.probes) {
    if (hits.direct.contains(probe.slot)) direct.insert(probe.change);
    if (hits.all.contains(probe.slot)) all.insert(probe.change);
  }
  for (const Module& module : project.modules) {
    if (hits.modules.contains(module.path)) direct.insert(module.changes.begin(), module.changes.end());
  }
  std::set<Change> changes;
  for (const ChangedDefinition& definition : project.definitions) {
    if (direct.contains(definition.change) || (definition.is_provisional && all.contains(definition.change)))
      changes.insert(definition.change);
  }
  return changes;
}

Refinements refine_changes(const std::set<Change>& changes, const BuiltProject& project, const BuildRecords& records,
                           const Session& session, const StateFolder& state, int jobs) {
  // Many units may hold copies of one inline function. A change is none only if all of them say so, but the first to
  // find it strong settles the matter.
  std::map<std::pair<std::string, std::string>, std::vector<const ChangedDefinition*>> by_unit;
  for (const ChangedDefinition& definition : project.definitions) {
    if (changes.contains(definition.change)) by_unit[{definition.object, definition.source}].push_back(&definition);
  }
  std::mutex mutex;
  Refinements refinements;
  const auto is_settled = [&](const ChangedDefinition* definition) {
    const auto known = refinements.find(definition->change);
    return known != refinements.end() && known->second && !known->second->weak;
  };
  const auto work = [&] {
    for (std::unique_lock lock(mutex); !by_unit.empty();) {
      auto unit = by_unit.extract(by_unit.begin());
      std::erase_if(unit.mapped(), is_settled);
      const auto built = std::ranges::find(records.units(), unit.key(), [](const BuiltUnit& one) {
        return std::pair(one.unit.output, one.unit.source);
      });
      const bool is_possible = !unit.mapped().empty() && built != records.units().end() && pending_interrupt() == 0;
      lock.unlock();
      Refinements found = is_possible ? refine_unit(unit.mapped(), *built, session, state) : Refinements{};
      lock.lock();
      for (const ChangedDefinition* definition : unit.mapped()) {
        const auto& result = found.try_emplace(definition->change, definition->change).first->second;
        std::optional<Change>& known = refinements[definition->change];
        if (result && (!known || (known->weak && !result->weak))) known = result;
      }
    }
  };
  std::vector<std::future<void>> workers(
      std::min<size_t>(jobs > 0 ? jobs : std::max(1U, std::thread::hardware_concurrency()), by_unit.size()));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
  return refinements;
}

void apply_refinements(const Refinements& refinements, BuiltProject& project) {
  const auto is_none = [&](const Change& change) {
    const auto found = refinements.find(change);
    return found != refinements.end() && !found->second;
  };
  const auto refine = [&](Change& change) {
    if (const auto found = refinements.find(change); found != refinements.end()) change = found->second.value();
  };
  for (const Probe& probe : project.probes) {
    if (is_none(probe.change)) project.idle_slots.insert(probe.slot);
  }
  std::erase_if(project.probes, [&](const Probe& probe) { return is_none(probe.change); });
  for (Probe& probe : project.probes) refine(probe.change);
  for (Module& module : project.modules) {
    for (std::vector<Change>* changes : {&module.changes, &module.symbol_changes}) {
      std::erase_if(*changes, is_none);
      std::ranges::for_each(*changes, refine);
    }
  }
}

}  // namespace flakecov
