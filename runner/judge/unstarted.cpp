#include "runner/judge/unstarted.h"

#include <algorithm>

#include "support/paths.h"

namespace flakecov {

Unstarted::Unstarted(const Settings& settings, const BuiltProject& project, const BaseView& base,
                     const PathHistory& history, const Fingerprints& fingerprints, ModuleMap& modules, Catalog& catalog)
    : settings_(settings),
      project_(project),
      base_(base),
      history_(history),
      fingerprints_(fingerprints),
      modules_(modules),
      catalog_(catalog),
      code_changed_(std::ranges::any_of(project.inputs, &ChangedInput::compiled)) {}

size_t Unstarted::stopped_before(const std::string& what) {
  return catalog_.id_of(Doubt{std::string(stopped_early), "it stopped before " + what,
                              "Run it again, or make it go on after a failure, as `make -k` does."});
}

std::set<std::string> Unstarted::steps_taken(const Trial& trial, const Scan& scan) const {
  std::set<std::string> steps;
  for (const auto& [path, use] : scan.uses) {
    const bool is_ours = is_within(path, settings_.root) || is_within(path, project_.build_dir);
    if (is_ours && (use.read || use.looked) && !use.first_write) steps.insert(step_of(std::string(path)));
    if (is_ours && use.listed) steps.insert(step_of(std::string(path) + "/"));
  }
  const Words& command = trial.execution.test.command;
  for (const std::string& name : scan.programs) {
    if (command.empty() || name != file_name(command[0])) steps.insert("+" + step_of(name));
  }
  return steps;
}

Reach Unstarted::steps_of(const Observation& whole) {
  Reach reach;
  const auto& places = base_.places(whole.id);
  if (!is_failure(whole.outcome) || places.empty() || project_.inputs.empty()) return reach;
  std::set<std::string> missed = places.back().scheduled->steps;
  std::set<std::string> missed_programs = places.back().scheduled->plain_programs;
  // After a crash, the rest of its cases ran in another process.
  for (const PathHistory::Node& node : history_.nodes()) {
    if (node.name() != whole.id.name) continue;
    for (const std::string& step : steps_taken(*node.trial, *node.scan)) missed.erase(step);
    for (const KnownModule* module : node.scan->started) missed_programs.erase(modules_.program_name(module->path));
  }
  for (const ChangedInput& input : project_.inputs) {
    bool was_used = !input.derived && missed.contains(step_of(input.path));
    // A new folder shows in a listing of one above it.
    for (std::string folder = input.path; !input.derived && input.status != FileStatus::modified && folder != "/";) {
      folder = parent_of(folder);
      was_used = was_used || missed.contains(step_of(folder + "/"));
    }
    if (was_used) reach.add(stopped_before("using " + input.change.file + ", which has changed"));
  }
  for (const std::string& name : missed_programs) {
    const KnownModule* program = modules_.program_named(name);
    if (program != nullptr && catalog_.has_strong_change(program->everything())) {
      reach.add(stopped_before("running " + name + ", which holds a change"));
    }
  }
  if (!missed.empty() && missed.begin()->starts_with('+') && catalog_.has_strong_change(whole.direct)) {
    reach.add(stopped_before("running a program that may check what the changed code did"));
  }
  return reach;
}

Reach Unstarted::programs_of(const Observation& whole) {
  Reach reach;
  if (!is_failure(whole.outcome) || !settings_.is_test_command(whole.trial->execution.test.command)) return reach;
  std::set<std::string> started;
  for (const KnownModule* module : whole.scan->started) started.insert(modules_.program_name(module->path));
  const auto doubt = [&](const std::string& reason, const std::string& remedy) {
    reach.add(catalog_.id_of(Doubt{std::string(stopped_early), reason, remedy}));
  };
  // The command builds this one itself, so nobody knows yet what the change does to it.
  const auto check_is_built = [&](const std::string& name) {
    if (!code_changed_ || started.contains(name) || modules_.program_named(name) != nullptr) return;
    doubt("it stopped before building " + name + ", which may hold a change", "Build the tests with --build.");
  };
  for (const BaseView::Place& place : base_.places(whole.id)) {
    for (const ScheduledProcess& process : place.scheduled->processes) check_is_built(process.program);
    for (const std::string& name : place.scheduled->plain_programs) {
      check_is_built(name);
      const KnownModule* program = modules_.program_named(name);
      if (program == nullptr || started.contains(name) || !catalog_.has_strong_change(program->everything())) continue;
      reach.add(stopped_before("running " + name + ", which holds a change"));
    }
  }
  return reach;
}

std::set<TestId> Unstarted::cases_of(const Observation& whole) {
  const Trial& trial = *whole.trial;
  if (!is_failure(whole.outcome) && whole.outcome != Outcome::not_run) return {};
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
  return unstarted;
}

std::set<std::string> Unstarted::tests_of(const Execution& command, const Schedule& ran) const {
  std::set<std::string> unstarted;
  if (!is_failure(command.outcome)) return unstarted;
  for (const BaseView::Place& place : base_.places({"", command.test.name})) {
    for (const auto& [name, test] : place.schedule->tests) {
      if (!ran.tests.contains(name)) unstarted.insert(name);
    }
  }
  return unstarted;
}

}  // namespace flakecov
