#include "runner/judge/results.h"

#include <algorithm>

#include "runner/judge/held_up.h"
#include "runner/judge/test_output.h"

namespace flakecov {
namespace {

// With the cases that came before it, if they are the reason for the verdict.
std::string rerun_command_for(const TestRecord& record, Verdict verdict, Suite& suite) {
  const Observation& source = *record.sources.front();
  Selection selection = source.trial->selection;
  if (source.test_case != nullptr && (verdict != Verdict::likely_flaky || record.indirect.empty())) {
    selection = {source.runner_test(), source.process->framework, {record.id.name}};
  }
  return fit_to_store(suite.rerun_command(selection), source.trial->execution.test);
}

// Its program died before the framework began, which blocks under the runner's name. One line says it all.
bool is_told_by_its_runner_test(const TestRecord& record, const Ledger& ledger) {
  const Observation& source = *record.sources.front();
  if (record.id.program.empty() || source.test_case != nullptr) return false;
  const TestRecord& whole = *ledger.find({"", source.runner_test()});
  const std::optional<Verdict> verdict = ledger.verdict(whole);
  return !whole.holds_cases &&
         (verdict == Verdict::suspect || verdict == Verdict::infrastructure || whole.outcome() == Outcome::not_run);
}

TestResult result_of(const TestRecord& record, bool is_held_up, const Ledger& ledger, const BaseView& base,
                     Suite& suite) {
  // A change to start-up code may give each of 50,000 passing tests the same thousand changes.
  constexpr size_t changes_kept_for_a_pass = 100;
  const bool is_plain = record.is_explained || (record.attempts.size() == 1 && !is_failure(record.outcome()));
  Evidence evidence = ledger.evidence(record, is_plain ? changes_kept_for_a_pass : SIZE_MAX);
  evidence.is_held_up = is_held_up;
  Judgement judgement = record.is_explained ? Judgement() : judge(evidence);
  TestResult result{.id = record.id,
                    .outcome = record.outcome(),
                    .verdict = judgement.verdict,
                    .blocking = judgement.verdict && blocks(*judgement.verdict),
                    .reason = std::move(judgement.reason),
                    .remedy = std::move(judgement.remedy),
                    .doubt_code = std::move(judgement.doubt_code),
                    .attempts = record.attempts,
                    .sanitizer_report = record.sanitizer_report,
                    .notes = record.notes,
                    .holds_cases = record.holds_cases};
  if (const auto then = base.results().find(record.id); then != base.results().end())
    result.at_base = then->second.outcome;
  if (result.verdict) {
    result.rerun = rerun_command_for(record, *result.verdict, suite);
    result.indirect = std::move(evidence.indirect);
  } else if (result.outcome == Outcome::passed) {
    evidence.attempts = {Outcome::failed};
    result.confirms_failure = judge(evidence).awaits_confirmation;
    evidence.unproven.clear();
    Judgement supposed = judge(evidence);
    result.if_failed = supposed.verdict;
    result.doubt_code = std::move(supposed.doubt_code);
  }
  result.changes = std::move(evidence.direct);
  if (overrules_symptoms(result.verdict)) {
    for (Attempt& attempt : result.attempts) attempt.infrastructure = false;
  }
  return result;
}

}  // namespace

std::vector<TestResult> results_of(const Ledger& ledger, const Observer& observer, Suite& suite,
                                   const std::set<TestId>& flakes_that_tested_nothing) {
  std::vector<TestResult> results;
  const std::set<const TestRecord*> held_up = HeldUpTests(ledger).behind_infrastructure();
  for (const TestRecord& record : ledger.records()) {
    if (is_told_by_its_runner_test(record, ledger)) continue;
    TestResult& result =
        results.emplace_back(result_of(record, held_up.contains(&record), ledger, observer.base(), suite));
    if (flakes_that_tested_nothing.contains(record.id)) {
      result.notes.emplace_back(
          "It may have stopped early, and so did not test the change: its program holds changed code that no passing "
          "test ran.");
    }
  }
  return results;
}

void list_changes(const BuiltProject& project, const Ledger& ledger, Catalog& catalog, Run& run) {
  std::set<Change> code;
  std::set<Change> unconfirmed;
  for (const Probe& probe : project.probes) code.insert(probe.change);
  for (const Module& module : project.modules) {
    code.insert(module.changes.begin(), module.changes.end());
    for (const TestBinding& binding : module.bindings) code.insert(binding.change);
  }
  // Most of these are no change, which only a failure would have made it worth finding out.
  for (const ChangedDefinition& definition : project.definitions) {
    if (definition.is_provisional) unconfirmed.insert(definition.change);
  }
  Reach reached;
  for (const TestRecord& record : ledger.records()) reached.add(record.direct);
  std::ranges::copy_if(code, std::back_inserter(run.untested_changes), [&](const Change& change) {
    return !change.weak && !unconfirmed.contains(change) && !reached.has(catalog.id_of(change));
  });
  for (const ChangedInput& input : project.inputs) {
    if (!(input.compiled || input.derived) || reached.has(catalog.id_of(input.change))) code.insert(input.change);
  }
  run.changes.assign(code.begin(), code.end());
}

void list_lost_tests(const Ledger& ledger, const Observer& observer, const std::vector<SuiteTest>& listed, Run& run) {
  const BaseView& base = observer.base();
  const auto& ran = observer.schedule().tests;
  std::set<std::string> still_listed;
  for (const SuiteTest& test : listed) still_listed.insert(test.name);
  std::set<TestId> still_there;  // with or without a result
  for (const auto& [name, test] : ran) {
    for (const ScheduledProcess& process : test.processes) {
      for (const std::string& one : process.cases) still_there.insert({process.program, one});
    }
  }
  const auto is_gone_from = [&](const BaseView::Place& place) {
    const bool is_listed = still_listed.contains(*place.runner_test);
    // A test that held cases may just have made way for others that do, and its cases speak for themselves.
    if (place.process == nullptr) return !is_listed && place.scheduled->processes.empty();
    const TestRecord* holder = ledger.find({"", *place.runner_test});
    if (holder != nullptr && holder->outcome() == Outcome::skipped) return false;
    return run.shard_count == 1 || (is_listed && ran.contains(*place.runner_test) && !observer.isolates());
  };
  for (const auto& [id, then] : base.results()) {
    if (then.outcome == Outcome::skipped || then.outcome == Outcome::not_run) continue;
    const auto& places = base.places(id);
    if (const TestRecord* record = ledger.find(id)) {
      if (record->outcome() == Outcome::skipped && !record->holds_cases) run.newly_skipped.push_back(id);
    } else if (run.complete && base.is_covered() && !still_there.contains(id) && !places.empty() &&
               std::ranges::all_of(places, is_gone_from)) {
      run.vanished.push_back(id);
    }
  }
}

}  // namespace flakecov
