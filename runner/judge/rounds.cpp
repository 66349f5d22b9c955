#include "runner/judge/rounds.h"

#include <algorithm>

#include "runner/judge/attribution.h"
#include "runner/judge/schedule.h"
#include "runner/judge/untraceable.h"
#include "support/paths.h"

namespace flakecov {
namespace {

bool may_have_met_change(const CaseRun& test, const Trace& trace, const BuiltProject& project) {
  const auto is_changed = [&](const FileAccess& file) {
    const std::string name = "/" + file_name(file.path);
    return std::ranges::any_of(project.inputs,
                               [&](const ChangedInput& input) { return !input.derived && input.path.ends_with(name); });
  };
  for (size_t at = test.span.first; at < std::min(test.span.end, trace.intervals.size()); ++at) {
    if (!trace.intervals[at].slots.empty() || std::ranges::any_of(trace.intervals[at].files, is_changed)) return true;
  }
  return false;
}

// The cases that never started, behind those that passed and may have left them a change in the process's memory.
// Empty unless the process got somewhere, so that a program that always dies at once is not started for ever.
std::optional<Selection> cases_left_over(const Trial& trial, const BuiltProject& project) {
  const Execution& execution = trial.execution;
  const auto& processes = execution.trace.processes;
  const auto root = std::ranges::find_if(processes, &FrameworkProcess::is_root);
  if (root == processes.end() || overrules_cases(execution)) return std::nullopt;
  std::set<std::string> seen;
  for (const CaseRun& test : root->cases) {
    if (took_part(test.outcome)) seen.insert(test.name);
  }
  if (seen.empty()) return std::nullopt;
  Selection rest{.test = execution.test.name, .framework = root->framework};
  for (const CaseRun& test : root->cases) {
    if (test.outcome == Outcome::not_run && seen.insert(test.name).second) rest.cases.push_back(test.name);
  }
  if (rest.cases.empty()) return std::nullopt;
  Words earlier;
  for (const CaseRun& test : root->cases) {
    if (test.outcome == Outcome::passed && may_have_met_change(test, execution.trace, project))
      earlier.push_back(test.name);
  }
  rest.cases.insert(rest.cases.begin(), earlier.begin(), earlier.end());
  // A harness that cannot pick cases has just run the same ones again.
  const size_t asked = trial.selection.cases.size();
  if (asked > 0 && rest.cases.size() >= asked) return std::nullopt;
  return rest;
}

// A framework calls a case skipped also when it gives up at a failure, or when a case that it depends on has failed.
void doubt_skips_after_failure(Execution& execution, const std::set<std::string_view>& skipped_at_base) {
  if (!is_failure(execution.outcome)) return;
  for (FrameworkProcess& process : execution.trace.processes) {
    bool has_failed = process.failed_outside_cases;
    for (CaseRun& test : process.cases) {
      has_failed = has_failed || is_failure(test.outcome);
      if (has_failed && test.outcome == Outcome::skipped && !skipped_at_base.contains(test.name))
        test.outcome = Outcome::not_run;
    }
  }
}

// The signal that stops us also reaches the running tests, and says nothing about them.
void forgive_interruption(Execution& execution) {
  if (execution.outcome != Outcome::not_run && execution.signal != pending_interrupt()) return;
  execution.outcome = Outcome::not_run;
  execution.detail = "the run was interrupted";
  for (FrameworkProcess& process : execution.trace.processes) {
    for (CaseRun& test : process.cases) {
      if (test.outcome == Outcome::crashed) test.outcome = Outcome::not_run;
    }
  }
}

}  // namespace

std::vector<Selection> select_tests(Suite& suite, const std::vector<SuiteTest>& tests, bool isolate) {
  std::vector<Selection> selections;
  for (const SuiteTest& test : tests) {
    const bool may_split = isolate && !test.disabled && !is_judged_whole(test) && !is_discovered_case(test);
    const std::optional<Selection> all = may_split ? suite.list_cases(test) : std::nullopt;
    if (!all || all->cases.size() < 2) {
      selections.push_back({.test = test.name});
      continue;
    }
    for (const std::string& name : all->cases) selections.push_back({test.name, all->framework, {name}});
  }
  return selections;
}

std::vector<Trial> run_round(Suite& suite, const BuiltProject& project, const BaseView& base,
                             std::vector<Selection> selections, const Conditions& conditions) {
  // Where many cases crash, one start of the runner for each would take too long: the rest then run apart.
  constexpr int starts_before_isolating = 10;
  OpenWatch watch(project, suite.running_folder());
  std::set<std::string_view> skipped_at_base;
  for (const auto& [id, result] : base.results()) {
    if (result.outcome == Outcome::skipped) skipped_at_base.insert(id.name);
  }
  std::vector<Trial> trials;
  for (int start = 1; !selections.empty(); ++start) {
    std::vector<Execution> executions = suite.run(selections, conditions);
    std::vector<Selection> left_over;
    for (size_t i = 0; i < executions.size(); ++i) {
      const Selection selection = i < selections.size() ? selections[i] : Selection{.test = executions[i].test.name};
      Trial& trial = trials.emplace_back(
          Trial{selection, std::move(executions[i]), start > 1 && i < selections.size(), i >= selections.size()});
      run_untraced_if_needed(trial, suite, base, conditions);
      if (pending_interrupt() != 0) forgive_interruption(trial.execution);
      if (base.has_base()) doubt_skips_after_failure(trial.execution, skipped_at_base);
      // A fixture that the runner adds to every start must not ask for another each time.
      const bool may_go_on = pending_interrupt() == 0 && (start == 1 || i < selections.size());
      const auto rest = may_go_on ? cases_left_over(trial, project) : std::nullopt;
      if (rest && start < starts_before_isolating) {
        left_over.push_back(*rest);
      } else if (rest) {
        for (const std::string& name : rest->cases) left_over.push_back({rest->test, rest->framework, {name}});
      }
    }
    selections = std::move(left_over);
  }
  const auto opens = std::make_shared<const KernelOpens>(watch.finish());
  for (Trial& trial : trials) trial.opens = opens;
  return trials;
}

FailureHits hits_of_failures(const std::vector<Trial>& trials, bool of_passes) {
  FailureHits hits;
  for (const Trial& trial : trials) {
    if (!of_passes && !is_failure(trial.execution.outcome)) continue;
    const Trace& trace = trial.execution.trace;
    std::vector<bool> has_passed(trace.intervals.size());
    for (const FrameworkProcess& process : trace.processes) {
      if (std::ranges::none_of(process.cases, is_failure, &CaseRun::outcome)) continue;
      for (const CaseRun& test : process.cases) {
        for (size_t at = test.span.first; at < std::min(test.span.end, has_passed.size()); ++at)
          has_passed[at] = test.outcome == Outcome::passed;
      }
    }
    for (size_t at = 0; at < trace.intervals.size(); ++at) {
      const Interval& interval = trace.intervals[at];
      hits.all.insert(interval.slots.begin(), interval.slots.end());
      if (of_passes || !has_passed[at]) hits.direct.insert(interval.slots.begin(), interval.slots.end());
      for (const std::string& module : interval.modules) hits.modules.insert(real_path(module));
    }
  }
  return hits;
}

std::set<std::string> files_written_by(const std::vector<Trial>& trials) {
  std::set<std::string_view> spellings;
  for (const Trial& trial : trials) {
    for (const Interval& interval : trial.execution.trace.intervals) {
      for (const auto& [access, path] : interval.files) {
        if (modifies(access) && path.starts_with('/')) spellings.insert(path);
      }
    }
  }
  std::set<std::string> paths;
  for (const std::string_view spelling : spellings) paths.insert(real_path(spelling).string());
  return paths;
}

}  // namespace flakecov
