#include "runner/judge/judge_suite.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "analyzer/history/gate.h"
#include "analyzer/reports/printable.h"
#include "analyzer/test_limit.h"
#include "runner/judge/results.h"
#include "runner/judge/retry_policy.h"
#include "runner/judge/retry_round.h"
#include "runner/judge/rounds.h"
#include "runner/judge/shards.h"
#include "runner/judge/target_branch.h"
#include "runner/new_run.h"
#include "support/secrets.h"

namespace flakecov {
namespace {

using RunClock = std::chrono::steady_clock;

int status_of_runner(const BuiltProject& project, const std::vector<Trial>& trials) {
  for (const Trial& trial : trials) {
    const Execution& execution = trial.execution;
    if (execution.outcome == Outcome::passed || execution.outcome == Outcome::skipped) continue;
    if (project.system == "cmake") return 8;
    if (project.system == "meson") return 1;
    return execution.signal != 0 ? 128 + execution.signal : std::max(execution.exit_code, 1);
  }
  return 0;
}

// Programs that started their framework, and found no case to run.
bool ran_nothing(const std::vector<Trial>& trials) {
  return std::ranges::all_of(trials, [](const Trial& trial) {
    const auto& processes = trial.execution.trace.processes;
    return trial.execution.outcome == Outcome::passed && processes.size() == 1 && processes[0].is_root &&
           processes[0].finished && processes[0].cases.empty();
  });
}

size_t count_cases(const std::vector<Trial>& trials) {
  size_t count = 0;
  for (const Trial& trial : trials) {
    for (const FrameworkProcess& process : trial.execution.trace.processes) count += process.cases.size();
  }
  return count;
}

Run describe_run(const Settings& settings, const BuiltProject& project) {
  Run run = new_run(settings, project);
  run.complete = pending_interrupt() == 0;
  run.manifest = project.manifest;
  run.blobs = project.blobs;
  for (const FileDiff& diff : project.diffs) run.diffs.push_back({diff.file, mask_secrets(diff.patch)});
  for (const std::string& note : project.notes) run.notes.push_back(mask_secrets(note));
  if (!run.complete) run.notes.emplace_back("The run was interrupted.");
  return run;
}

void apply_allowances(const Settings& settings, const BuiltProject& project, const Repository& repository,
                      const Store& store, Run& run) {
  std::optional<TargetBranch> target;
  for (TestResult& test : run.tests) {
    if (!test.blocking || !settings.allowed.contains(*test.verdict)) continue;
    if (test.verdict == Verdict::still_failing && !target) target.emplace(settings, project, repository, store);
    const std::string objection = test.verdict == Verdict::still_failing ? target->objection(test.id) : "";
    test.blocking = !objection.empty();
    test.notes.push_back(test.blocking ? fmt::format("--allow still-failing does not excuse it: {}.", objection)
                                       : fmt::format("It does not block, by --allow {}.", name_of(*test.verdict)));
  }
}

}  // namespace

JudgedRun judge_suite(const Settings& settings, const BuiltProject& built, Suite& suite, Store& store,
                      Progress& progress, const AfterTests& after_tests) {
  const int64_t started = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  const auto start = RunClock::now();
  const InfrastructureSigns signs(settings);
  const GatePolicy gate = complete_gate_policy(settings.gate, settings.root);
  const Repository repository(settings.root);
  const std::vector<SuiteTest> listed = suite.list();
  if (listed.empty()) throw Error("no tests were found; check that the project enables them, and any filter given");
  std::vector<Selection> selections = select_tests(suite, listed, settings.isolate);
  if (settings.shard_count > 1) {
    selections =
        selections_of_shard(selections, listed, store.durations(built.commit), {settings.shard, settings.shard_count});
  }
  check_test_count(selections.size());
  progress.stage("Testing");
  defer_interrupts();
  std::vector<Trial> trials = run_round(suite, built, std::move(selections), {});
  if (settings.shard_count == 1 && ran_nothing(trials)) throw Error("no tests were found: the programs ran no case");
  check_test_count(count_cases(trials));
  JudgedRun judged{.runner_status = status_of_runner(built, trials)};
  const BuiltProject project = after_tests(files_written_by(trials));

  Observer observer(settings, project, store, repository);
  Ledger ledger(observer, signs);
  ledger.enter(observer.observe(std::move(trials)));
  RetryPolicy policy(settings, store, observer, ledger);
  Words retry_notes;
  for (size_t round = 0; pending_interrupt() == 0; ++round) {
    const RetryPlan plan = policy.plan_round(round);
    if (plan.tests.empty()) break;
    progress.stage(fmt::format("Retrying {} ({})", counted(plan.tests.size(), "test"), name_of(plan.strategy)));
    trials = run_retries(settings, project, suite, plan, retry_notes);
    after_tests(files_written_by(trials));
    ledger.enter(observer.observe(std::move(trials)), plan.tests, name_of(plan.strategy));
  }

  Run& run = judged.run = describe_run(settings, project);
  run.started = started;
  append(run.notes, retry_notes);
  run.tests = results_of(ledger, observer, suite, policy.flakes_that_tested_nothing());
  list_changes(project, ledger, observer.catalog(), run);
  list_lost_tests(ledger, observer, listed, run);
  if (run.shard_count > 1 && !run.untested_changes.empty()) {
    run.notes.emplace_back("Other shards may have run the changes that no test of this one did.");
  }
  apply_allowances(settings, project, repository, store, run);
  apply_gate(run, store, gate);
  judged.status = exit_status_of(run);
  Schedule schedule = observer.schedule();
  schedule.is_whole = run.complete;
  run.schedule = store.put_blob(encode(schedule));
  run.blobs.push_back(run.schedule);
  run.test_seconds = std::chrono::duration<double>(RunClock::now() - start).count();
  store.record(run);
  record_gate_changes(store, gate, started);
  return judged;
}

}  // namespace flakecov
