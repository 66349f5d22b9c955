#include "runner/judge/observer.h"

#include <algorithm>
#include <utility>

#include "runner/judge/explanation.h"

namespace flakecov {
namespace {

void add_indirect(Observation& observation, const Reach& reach, std::string_view route) {
  if (observation.indirect.empty()) observation.route = route;
  observation.indirect.add(reach);
}

}  // namespace

Observer::Observer(const Settings& settings, const BuiltProject& project, const Store& store,
                   InputMap::IsTracked is_tracked)
    : settings_(settings),

      fingerprints_(settings, project.build_dir),
      base_(project, store, fingerprints_),
      inputs_(project, settings.root, std::move(is_tracked), catalog_),
      modules_(project, catalog_),
      scanner_(project, inputs_, modules_, catalog_),
      flow_(base_, fingerprints_, {settings.root, real_path(project.build_dir), real_path(fs::temp_directory_path())},
            catalog_),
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
    const Words& picked = trial.selection.cases;
    if (settings_.isolate) isolated_[trial.selection.test].insert(picked.begin(), picked.end());
  }
  for (size_t i = 0; i < round.trials.size(); ++i) {
    const SuiteTest& test = round.trials[i].execution.test;
    const size_t first = round.observations.size();
    Reach met = observe_trial(round.trials[i], round.scans[i], round.observations);

    const size_t number = flow_.add(test.name, test.prerequisites, round.scans[i], std::move(met));
    for (size_t k = first; k < round.observations.size(); ++k) round.observations[k].number = number;
  }
  flow_.settle();
  add_what_other_tests_bring(round.observations);
  if (rounds_.size() == 1) {
    record_schedule(round);
    observe_unstarted_tests(round);
  }
  return round.observations;
}

// Returns all that the execution met, and may have passed on.
Reach Observer::observe_trial(const Trial& trial, const Scan& scan, std::vector<Observation>& observations) {
  const Execution& execution = trial.execution;
  BaseComparison comparison(execution, base_, fingerprints_, catalog_);
  Observation whole{.id = {"", execution.test.name}, .outcome = execution.outcome, .trial = &trial, .scan = &scan};
  whole.direct = scan.over({0, SIZE_MAX});
  whole.direct.add(scan.throughout);
  whole.direct.add(comparison.definition_change(whole.id, execution.outcome));

  const size_t first = observations.size();
  for (size_t p = 0; p < execution.trace.processes.size(); ++p) {
    whole.direct.add(observe_cases(whole, p, comparison, observations));
  }
  for (size_t i = first; i < observations.size(); ++i) {
    whole.direct.add(observations[i].direct);
    whole.reordered.add(observations[i].reordered);
  }
  whole.reordered.add(sequence_change(whole));
  const auto is_dropped = [&](const Observation& test) {
    const bool dropped = is_overruled(test);
    if (dropped && is_failure(test.outcome)) whole.expected_failures.push_back(test.id.name);
    return dropped;
  };
  observations.erase(std::remove_if(observations.begin() + first, observations.end(), is_dropped), observations.end());
  whole.holds_cases = observations.size() > first;
  const Reach unstarted = unstarted_programs(whole);
  whole.direct.add(unstarted);
  whole.is_explained = is_failure(execution.outcome) && unstarted.empty() && cases_explain(execution, scan);
  observe_unstarted_cases(whole, observations);

  Reach met = whole.direct;
  met.add(whole.reordered);
  if (!whole.holds_cases && base_.standing(whole.id) == AtBase::absent) {
    met.add(catalog_.id_of(Change{.kind = "test-definition", .detail = "a new test", .weak = true}));
  }
  observations.push_back(std::move(whole));
  return met;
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
    seen.outcome = outcome_of_case(seen);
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
      seen.reordered = order_change(seen, predecessors, reordering, comparison);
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

ScheduledProcess Observer::as_scheduled(const FrameworkProcess& process) {
  ScheduledProcess scheduled{.program = modules_.program_name(process.program)};
  for (const CaseRun& test : process.cases) {
    if (took_part(test.outcome)) scheduled.cases.push_back(test.name);
  }
  return scheduled;
}

// What happens at exit comes after every case, so even the loss of the last one can break it.
Reach Observer::sequence_change(const Observation& whole) {
  Reach reach;
  const auto& places = base_.places(whole.id);
  if (places.empty() || settings_.isolate) return reach;
  for (const FrameworkProcess& process : whole.trial->execution.trace.processes) {
    if (!process.finished) continue;
    ScheduledProcess now{.program = modules_.program_name(process.program)};
    for (const CaseRun& test : process.cases) {
      // Those that a failed set-up kept from running are the failure's effect, not its cause.
      const bool was_held_up =
          process.failed_outside_cases && base_.standing({now.program, test.name}) == AtBase::passed;
      if (took_part(test.outcome) || was_held_up) now.cases.push_back(test.name);
    }
    if (std::ranges::none_of(places, [&](const auto& place) { return place.scheduled->processes.contains(now); })) {
      reach.add(catalog_.id_of(
          Change{.kind = "test-order", .detail = "its program ran other cases than at the base", .weak = true}));
    }
  }
  return reach;
}

// A framework calls a case skipped also when it gave up before reaching it.
Outcome Observer::outcome_of_case(const Observation& observation) const {
  const Execution& execution = observation.trial->execution;
  const Outcome outcome = observation.test_case->outcome;
  if (outcome != Outcome::skipped || !is_failure(execution.outcome)) return outcome;
  const auto stops_early = [](const std::string& word) { return word.starts_with("--gtest_fail_fast"); };
  const bool gave_up =
      observation.process->failed_outside_cases || std::ranges::any_of(execution.test.command, stops_early) ||
      execution.test.environment.contains("GTEST_FAIL_FAST") || !environment_value("GTEST_FAIL_FAST").empty();
  return gave_up && base_.standing(observation.id) == AtBase::passed ? Outcome::not_run : outcome;
}

Reach Observer::order_change(const Observation& observation, Predecessors predecessors, const Reach& reordering,
                             BaseComparison& comparison) {
  const Trial& trial = *observation.trial;
  const auto& cases = observation.process->cases;
  const bool is_alone =
      predecessors == Predecessors() && std::ranges::count_if(cases, took_part, &CaseRun::outcome) == 1;
  const bool is_isolated = is_alone && settings_.isolate && !trial.selection.cases.empty();
  const std::optional<bool> keeps_order = comparison.keeps_order(observation.id, predecessors);
  if (!keeps_order) return is_isolated || (is_alone && picks_cases(trial.execution)) ? Reach() : reordering;
  if (*keeps_order) return {};
  const auto survivors = [&](const BaseView::Place& place) {
    const auto [entry, is_new] = survivors_.try_emplace(place.process, 0);
    const auto& still_run = isolated_[*place.runner_test];
    const Words& then = place.process->cases;
    while (is_new && entry->second < then.size() && still_run.contains(then[entry->second])) ++entry->second;
    return entry->second;
  };
  if (is_isolated && comparison.lost_no_predecessor(observation.id, survivors)) return {};
  Reach reach;
  reach.add(catalog_.id_of(Change{
      .kind = "test-order", .detail = "other cases ran before it in its process than at the base", .weak = true}));
  return reach;
}

// The programs of the user's test command are tests in all but name, and one that was changed and never ran must block.
Reach Observer::unstarted_programs(const Observation& whole) {
  Reach reach;
  if (!is_failure(whole.outcome)) return reach;
  for (const BaseView::Place& place : base_.places(whole.id)) {
    for (const std::string& name : place.scheduled->plain_programs) {
      const KnownModule* program = modules_.program_named(name);
      if (program == nullptr || std::ranges::count(whole.scan->started, program) > 0 ||
          !catalog_.has_strong_change(program->everything()))
        continue;
      reach.add(catalog_.id_of(Doubt{std::string(stopped_early),
                                     "it stopped before running " + name + ", which holds a change",
                                     "Make the command go on after a failure, as `make -k` does."}));
    }
  }
  return reach;
}

// The cases that a failed test held at the base, in programs that it did not get to start this time.
void Observer::observe_unstarted_cases(const Observation& whole, std::vector<Observation>& observations) {
  const Trial& trial = *whole.trial;
  if (!is_failure(whole.outcome) && whole.outcome != Outcome::not_run) return;
  std::set<std::string> started;
  for (const FrameworkProcess& process : trial.execution.trace.processes) {
    if (process.finished || !process.cases.empty()) started.insert(modules_.program_name(process.program));
  }
  const std::set<std::string> picked(trial.selection.cases.begin(), trial.selection.cases.end());
  std::set<TestId> unstarted;
  for (const BaseView::Place& place : base_.places(whole.id)) {
    for (const ScheduledProcess& process : place.scheduled->processes) {
      if (started.contains(process.program) || !modules_.program_named(process.program)) continue;
      for (const std::string& name : process.cases) {
        if (picked.empty() || picked.contains(name)) unstarted.insert({process.program, name});
      }
    }
  }
  for (const TestId& id : unstarted) observations.push_back({.id = id, .trial = &trial, .scan = whole.scan});
}

// The tests that the user's command started at the base (Automake's), if it has now failed without starting them.
void Observer::observe_unstarted_tests(Round& round) {
  if (settings_.test_command.empty() || round.trials.empty()) return;
  const Trial& command = round.trials.front();
  if (!is_failure(command.execution.outcome)) return;
  std::set<std::string> unstarted;
  for (const BaseView::Place& place : base_.places({"", command.execution.test.name})) {
    for (const auto& [name, test] : place.schedule->tests) {
      if (!schedule_.tests.contains(name)) unstarted.insert(name);
    }
  }
  for (const std::string& name : unstarted) {
    round.observations.push_back({.id = {"", name}, .trial = &command, .scan = &round.scans.front()});
  }
}

void Observer::add_what_other_tests_bring(std::vector<Observation>& observations) {
  const Trial* trial = nullptr;
  Reach from_prerequisites;
  std::map<size_t, Reach> from_files;  // by interval, with all that came before
  for (Observation& observation : observations) {
    if (std::exchange(trial, observation.trial) != observation.trial) {
      from_prerequisites = flow_.through_prerequisites(observation.number);
      from_files.clear();
      Reach so_far;
      for (const auto& [interval, reach] : flow_.through_files(observation.number)) {
        if (so_far.add(reach)) from_files[interval] = so_far;
      }
    }
    add_indirect(observation, from_prerequisites, "a test that it depends on reached");
    const auto later = from_files.lower_bound(observation.test_case ? observation.test_case->span.end : SIZE_MAX);
    if (later != from_files.begin()) {
      add_indirect(observation, std::prev(later)->second, "it read a file of another test, which reached");
    }
  }
}

void Observer::record_schedule(const Round& round) {
  for (const Trial& trial : round.trials) {
    const Execution& execution = trial.execution;
    ScheduledTest& test = schedule_.tests[execution.test.name];
    if (test.definition.exact.empty() || !execution.trace.processes.empty()) {
      test.definition = fingerprints_.of(execution, schedule_.salt);
    }
    test.timeout_seconds = execution.test.timeout_seconds;
    for (const FrameworkProcess& process : execution.trace.processes) test.processes.insert(as_scheduled(process));
  }
  for (const Observation& observation : round.observations) {
    ScheduledTest& test = schedule_.tests[observation.runner_test()];
    if (!observation.id.program.empty() && observation.test_case == nullptr) test.passed_over.insert(observation.id);
    if (!observation.id.program.empty() || observation.trial->execution.test.command != settings_.test_command)
      continue;
    for (const KnownModule* module : observation.scan->started)
      test.plain_programs.insert(modules_.program_name(module->path));
    for (const ScheduledProcess& process : test.processes) test.plain_programs.erase(process.program);
  }
  schedule_.writers = flow_.writers_of_shared_files();
}

}  // namespace flakecov
