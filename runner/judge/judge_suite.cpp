#include "runner/judge/judge_suite.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "analyzer/history/gate.h"
#include "analyzer/reports/printable.h"
#include "analyzer/test_limit.h"
#include "runner/judge/excuses.h"
#include "runner/judge/hidden_files.h"
#include "runner/judge/results.h"
#include "runner/judge/retry_policy.h"
#include "runner/judge/retry_round.h"
#include "runner/judge/rounds.h"
#include "runner/judge/shards.h"
#include "runner/judge/unseen_accesses.h"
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

std::vector<HiddenFiles::Place> places_of_leftovers(const Settings& settings, const BuiltProject& project) {
  const fs::path temporary = real_path(fs::temp_directory_path());
  const fs::path state = project.taint_record.parent_path();
  return {{settings.build_dir, state},
          {settings.root, state},
          {settings.root, Repository(settings.root).git_folder()},
          {temporary, temporary}};
}

}  // namespace

JudgedRun judge_suite(const Settings& settings, const BuiltProject& built, Suite& suite, Store& store,
                      Progress& progress, const AfterTests& after_tests, const Refine& refine) {
  const int64_t started = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  const auto start = RunClock::now();
  const InfrastructureSigns signs(settings);
  const GatePolicy gate = complete_gate_policy(settings.gate, settings.root);
  const Repository repository(settings.root);
  const std::vector<SuiteTest> listed = suite.list();
  if (listed.empty()) throw Error("no tests were found; check that the project enables them, and any filter given");
  std::vector<Selection> selections = select_tests(suite, listed, settings.isolate);
  if (settings.shard_count > 1) {
    selections = selections_of_shard(selections, listed, {settings.shard, settings.shard_count});
  }
  check_test_count(selections.size());
  progress.stage("Testing");
  defer_interrupts();
  const Fingerprints fingerprints(settings, built.build_dir);
  const BaseView base(built, store, fingerprints);
  std::vector<Trial> trials = run_round(suite, built, base, std::move(selections), {});
  if (settings.shard_count == 1 && ran_nothing(trials)) throw Error("no tests were found: the programs ran no case");
  check_test_count(count_cases(trials));
  JudgedRun judged{.runner_status = status_of_runner(built, trials)};
  BuiltProject project = after_tests(files_written_by(trials));
  if (refine) refine(project, hits_of_failures(trials, settings.refine_passes));
  add_unseen_accesses(trials, project);

  Observer observer(settings, project, fingerprints, base, store, repository);
  const std::vector<Observation>& first_attempts = observer.observe(std::move(trials));
  const Confirmation confirmation(settings, project, store, observer);
  const LeftoverCheck leftovers(observer.history(), {settings.root, settings.build_dir});
  Ledger ledger(observer, signs, confirmation, leftovers);
  ledger.enter(first_attempts);

  TargetBranch target(settings, project, repository, store);
  RetryPolicy policy(settings, store, observer, ledger, leftovers, target);
  Words retry_notes;
  BuiltProject latest = project;
  for (size_t round = 0; pending_interrupt() == 0 && latest.tree_change.empty(); ++round) {
    const RetryPlan plan = policy.plan_round(round);
    if (plan.tests.empty()) break;
    progress.stage(fmt::format("Retrying {} ({})", counted(plan.tests.size(), "test"), name_of(plan.strategy)));
    std::optional<HiddenFiles> hidden(std::in_place, plan.leftovers, places_of_leftovers(settings, project));
    trials = run_retries(settings, project, base, suite, plan, retry_notes);
    hidden.reset();
    latest = after_tests(files_written_by(trials));
    if (!latest.tree_change.empty()) break;
    add_unseen_accesses(trials, latest);
    ledger.enter(observer.observe(std::move(trials)), plan.tests, name_of(plan.strategy));
  }

  Run& run = judged.run = describe_run(settings, latest);
  run.started = started;
  append(run.notes, retry_notes);
  run.tests = results_of(ledger, observer, suite, policy.flakes_that_tested_nothing());
  list_changes(project, ledger, observer.catalog(), run);
  list_lost_tests(ledger, observer, listed, run);
  for (const PathHistory::Node& node : observer.history().nodes()) {
    if (node.round > 0 || !node.trial->selection.untraced) continue;
    run.notes.push_back(
        fmt::format("{} cannot bear tracing, and ran without it. None of its failures can be flaky.", node.name()));
  }
  if (run.shard_count > 1 && !run.untested_changes.empty()) {
    run.notes.emplace_back("Other shards may have run the changes that no test of this one did.");
  }
  apply_excuses(run, settings, gate, store, target);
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
