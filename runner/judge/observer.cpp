#include "runner/judge/observer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runner/judge/attribution.h"
#include "runner/judge/tainted_files.h"
#include "runner/judge/unseen_accesses.h"

namespace flakecov {
namespace {

void add_indirect(Observation& observation, const Reach& reach, std::string_view route) {
  if (observation.indirect.empty() && !reach.empty()) observation.route = route;
  observation.indirect.add(reach);
}

}  // namespace

Observer::Observer(const Settings& settings, const BuiltProject& project, const Fingerprints& fingerprints,
                   const BaseView& base, const Store& store, const Repository& repository)
    : settings_(settings),
      project_(project),
      fingerprints_(fingerprints),
      base_(base),
      inputs_(project, repository, catalog_),
      modules_(project, catalog_),
      scanner_(project, inputs_, modules_, catalog_),
      order_(settings.isolate, base_, modules_, catalog_),
      unstarted_(settings, project, base_, history_, fingerprints_, modules_, catalog_),
      flow_(project, settings.root, history_, base_, fingerprints_, catalog_),
      servers_(history_, base_, fingerprints_, modules_),
      schedule_{.salt = store.salt(), .shard = settings.shard, .shard_count = settings.shard_count} {
  schedule_.filter = fingerprints_.of_filter(schedule_.salt);
}

const std::vector<Observation>& Observer::observe(std::vector<Trial> trials) {
  Round& round = rounds_.emplace_back(Round{.trials = std::move(trials)});
  for (const Trial& trial : round.trials) {
    const Scan& scan = round.scans.emplace_back(scanner_.scan(trial));
    const auto& processes = trial.execution.trace.processes;
    for (size_t p = 0; p < processes.size(); ++p) {
      for (const CaseRun& test : processes[p].cases) {
        for (KnownModule* module : scan.registrars[p]) module->claim_bindings(test);
      }
    }
    order_.note(trial);
  }
  opened_outside_.merge(doubt_unseen_reads(round.trials, round.scans, project_, catalog_));
  const size_t first_number = history_.nodes().size();
  history_.add_round(round.trials, round.scans);
  if (rounds_.size() == 1) {
    order_.note_sequence(round.trials);
    taints_ = taints_of_writers(project_, settings_.root, history_, catalog_);
  }

  std::vector<Flow::Own> owns;
  for (size_t i = 0; i < round.trials.size(); ++i) {
    if (const auto taint = taints_.find(round.trials[i].execution.test.name); taint != taints_.end()) {
      round.scans[i].throughout.add(taint->second);
    }
    const size_t first = round.observations.size();
    owns.push_back(observe_trial(round.trials[i], round.scans[i], round.observations));
    const std::string_view address = servers_.address_used(first_number + i);
    if (!address.empty()) owns.back().met.add(servers_.candidates());
    for (size_t k = first; k < round.observations.size(); ++k) {
      round.observations[k].number = first_number + i;
      if (address.empty()) continue;
      add_indirect(round.observations[k], servers_.candidates(),
                   fmt::format("no test serves {}, and a program that may do so holds", flow_.display_path(address)));
    }
  }
  flow_.add_round(owns);
  save_tainted_files(project_, history_, flow_, catalog_);
  add_what_other_tests_bring(round.observations);
  if (rounds_.size() == 1) {
    record_schedule(round);
    observe_unstarted_tests(round);
  }
  return round.observations;
}

ScheduledProcess Observer::as_scheduled(const FrameworkProcess& process) {
  ScheduledProcess scheduled{.program = modules_.program_name(process.program)};
  for (const CaseRun& test : process.cases) {
    if (took_part(test.outcome)) scheduled.cases.push_back(test.name);
  }
  return scheduled;
}

void Observer::record_schedule(const Round& round) {
  for (const Trial& trial : round.trials) {
    const Execution& execution = trial.execution;
    ScheduledTest& test = schedule_.tests[execution.test.name];
    if (test.definition.exact.empty() || !execution.trace.processes.empty()) {
      test.definition = fingerprints_.of(execution, schedule_.salt);
    }
    test.timeout_seconds = execution.test.timeout_seconds;
    if (test.position == 0) test.position = schedule_.tests.size();
    if (execution.trace.is_confined) test.tracing = std::max(test.tracing, Tracing::confined);
    if (trial.selection.untraced) test.tracing = Tracing::untraced;
    for (const FrameworkProcess& process : execution.trace.processes) test.processes.insert(as_scheduled(process));
  }
  for (const Observation& observation : round.observations) {
    ScheduledTest& test = schedule_.tests[observation.runner_test()];
    if (!observation.id.program.empty() && observation.test_case == nullptr) test.passed_over.insert(observation.id);
    if (!observation.id.program.empty()) continue;
    test.steps.merge(unstarted_.steps_taken(*observation.trial, *observation.scan));
    for (const KnownModule* module : observation.scan->started)
      test.plain_programs.insert(modules_.program_name(module->path));
    for (const ScheduledProcess& process : test.processes) test.plain_programs.erase(process.program);
  }
  note_tests_that_ran_alone(round);
  flow_.fill_schedule(schedule_);
  servers_.fill_schedule(schedule_);
}

void Observer::note_tests_that_ran_alone(const Round& round) {
  Writers all;
  for (size_t at = 0; at < round.trials.size(); ++at) {
    const Execution& execution = round.trials[at].execution;
    if (execution.lifetime.start != 0 && !settings_.is_test_command(execution.test.command))
      all.add({at, execution.lifetime});
  }
  all.sort();
  for (const Writers::Entry& entry : all.all()) {
    schedule_.tests[round.trials[entry.execution].execution.test.name].ran_alone = !all.any_beside(entry);
  }
}

// The user's command is the first trial, and the tests that it started are the others.
void Observer::observe_unstarted_tests(Round& round) {
  if (settings_.test_command.empty() || round.trials.empty()) return;
  const Trial& command = round.trials.front();
  for (const std::string& name : unstarted_.tests_of(command.execution, schedule_)) {
    round.observations.push_back({.id = {"", name}, .trial = &command, .scan = &round.scans.front()});
  }
}

Flow::Own Observer::observe_trial(const Trial& trial, const Scan& scan, std::vector<Observation>& observations) {
  const Execution& execution = trial.execution;
  BaseComparison comparison(execution, base_, fingerprints_, catalog_);
  Observation whole{.id = {"", execution.test.name}, .outcome = execution.outcome, .trial = &trial, .scan = &scan};
  whole.direct = scan.over({0, SIZE_MAX});
  whole.direct.add(scan.throughout);
  const Reach redefinition = comparison.definition_change(whole.id, execution.outcome);
  whole.direct.add(redefinition);
  whole.reordered = order_.position_change(execution.test.name);

  const size_t first = observations.size();
  for (size_t p = 0; p < execution.trace.processes.size(); ++p) {
    whole.direct.add(observe_cases(whole, p, comparison, observations));
  }
  for (size_t i = first; i < observations.size(); ++i) {
    whole.direct.add(observations[i].direct);
    observations[i].reordered.add(order_.position_change(execution.test.name));
    whole.reordered.add(observations[i].reordered);
  }
  whole.reordered.add(order_.sequence_change(whole));
  const auto is_dropped = [&](const Observation& test) {
    const bool dropped = is_overruled(test);
    if (dropped && is_failure(test.outcome)) whole.expected_failures.push_back(test.id.name);
    return dropped;
  };
  observations.erase(std::remove_if(observations.begin() + first, observations.end(), is_dropped), observations.end());
  whole.holds_cases = observations.size() > first;
  const Reach unstarted = unstarted_.programs_of(whole);
  whole.direct.add(unstarted);
  whole.is_explained = is_failure(execution.outcome) && unstarted.empty() && cases_explain(execution, scan);
  for (const TestId& id : unstarted_.cases_of(whole))
    observations.push_back({.id = id, .trial = &trial, .scan = &scan});

  Flow::Own own{.met = whole.direct, .is_redefined = catalog_.has_strong_change(redefinition)};
  own.met.add(whole.reordered);
  const auto is_new = [&](const Observation& test) { return base_.standing(test.id) == AtBase::absent; };
  own.is_new =
      is_new(whole) && (!whole.holds_cases || std::any_of(observations.begin() + first, observations.end(), is_new));
  if (own.is_new) own.met.add(catalog_.id_of(Change{.kind = "test-definition", .detail = "a new test", .weak = true}));
  const Reach missed_steps = unstarted_.steps_of(whole);
  whole.direct.add(missed_steps);
  for (size_t i = first; i < observations.size(); ++i) {
    if (is_failure(observations[i].outcome)) observations[i].direct.add(missed_steps);
  }
  observations.push_back(std::move(whole));
  return own;
}

// Returns what every case of the process starts with.
Reach Observer::observe_cases(const Observation& whole, size_t process_index, BaseComparison& comparison,
                              std::vector<Observation>& observations) {
  const Scan& scan = *whole.scan;
  const Execution& execution = whole.trial->execution;
  const FrameworkProcess& process = execution.trace.processes[process_index];
  Reach start_up = scan.over(scan.start_ups[process_index]);
  start_up.add(scan.throughout);
  Reach reordering;
  for (const KnownModule* module : scan.registrars[process_index]) {
    start_up.add(module->on_load);
    start_up.add(module->unclaimed_bindings());
    reordering.add(module->reordering);
  }
  Reach earlier;  // bindings leave no mark in the intervals, so those of earlier processes come from their cases
  for (size_t i = observations.size(); i > 0 && observations[i - 1].trial == whole.trial; --i) {
    if (observations[i - 1].test_case->span.first < process.span.first) earlier.add(observations[i - 1].direct);
  }
  size_t earlier_end = 0;
  Predecessors predecessors;
  const std::string program = modules_.program_name(process.program);
  for (const CaseRun& test : process.cases) {
    Observation seen{
        .id = {program, test.name}, .trial = whole.trial, .scan = &scan, .process = &process, .test_case = &test};
    seen.outcome = test.outcome;
    if (took_part(seen.outcome)) {
      seen.direct = start_up;
      seen.direct.add(scan.over(test.suite_setup));
      seen.direct.add(scan.over(test.span));
      for (const KnownModule* module : scan.registrars[process_index]) seen.direct.add(module->bindings_of(test));
      earlier.add(scan.over({earlier_end, test.span.first}));
      earlier_end = std::max(earlier_end, test.span.first);
      add_indirect(seen, earlier, "an earlier test in its process or script reached");
      earlier.add(seen.direct);
      seen.direct.add(comparison.definition_change(seen.id, seen.outcome));
      if (seen.outcome == Outcome::crashed && !is_failure(execution.outcome)) {
        seen.direct.add(catalog_.id_of(Doubt{"never-finished",
                                             "its program exited before it finished, and the runner saw no failure",
                                             "Look for a call of exit() in the test."}));
      }
      seen.reordered = order_.order_change(seen, predecessors, reordering, comparison);
      predecessors.append(test.name);
    }
    observations.push_back(std::move(seen));
  }
  return start_up;
}

// Whether something else answers for a case that did not pass: the runner, or the case that started its program.
bool Observer::is_overruled(const Observation& test) const {
  if (test.outcome == Outcome::passed || test.outcome == Outcome::skipped) return false;
  const Execution& execution = test.trial->execution;
  if (test.process->is_root) return overrules_cases(execution);
  if (std::ranges::any_of(execution.trace.processes, &FrameworkProcess::is_root)) return true;
  // A script may not notice that its program now ends early.
  return overrules_cases(execution) && (test.process->finished || base_.standing(test.id) != AtBase::passed);
}

void Observer::add_what_other_tests_bring(std::vector<Observation>& observations) {
  const Trial* trial = nullptr;
  Reach from_prerequisites;
  std::map<size_t, Flow::Import> from_paths;  // by interval, with all that came before
  for (Observation& observation : observations) {
    if (std::exchange(trial, observation.trial) != observation.trial) {
      from_prerequisites = flow_.through_prerequisites(observation.number);
      from_paths.clear();
      Flow::Import so_far;
      for (const auto& [interval, import] : flow_.through_paths(observation.number)) {
        if (so_far.reach.empty()) so_far.route = import.route;
        so_far.collisions.add(import.collisions);
        so_far.meetings.add(import.meetings);
        so_far.reach.add(import.reach);
        from_paths[interval] = so_far;
      }
    }
    add_indirect(observation, from_prerequisites, "a test that it depends on reached");
    const auto later = from_paths.lower_bound(observation.test_case ? observation.test_case->span.end : SIZE_MAX);
    if (later == from_paths.begin()) continue;
    add_indirect(observation, std::prev(later)->second.reach, std::prev(later)->second.route);
    observation.direct.add(std::prev(later)->second.collisions);
    observation.meetings = std::prev(later)->second.meetings;
  }
}

}  // namespace flakecov
