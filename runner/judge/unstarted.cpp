#include "runner/judge/unstarted.h"

#include <algorithm>

namespace flakecov {

Unstarted::Unstarted(const Settings& settings, const BuiltProject& project, const BaseView& base,
                     const Fingerprints& fingerprints, ModuleMap& modules, Catalog& catalog)
    : settings_(settings),
      project_(project),
      base_(base),
      fingerprints_(fingerprints),
      modules_(modules),
      catalog_(catalog),
      code_changed_(std::ranges::any_of(project.inputs, &ChangedInput::compiled)) {}

Reach Unstarted::programs_of(const Observation& whole) {
  Reach reach;
  if (!is_failure(whole.outcome) || !settings_.is_test_command(whole.trial->execution.test.command)) return reach;
  std::set<std::string> started;
  for (const KnownModule* module : whole.scan->started) started.insert(modules_.program_name(module->path));
  const auto doubt = [&](const std::string& reason, const std::string& remedy) {
    reach.add(catalog_.id_of(Doubt{std::string(stopped_early), reason, remedy}));
  };
  const std::string go_on = "Make the command go on after a failure, as `make -k` does.";
  // The command builds this one itself, so nobody knows yet what the change does to it.
  const auto check_is_built = [&](const std::string& name) {
    if (!code_changed_ || started.contains(name) || modules_.program_named(name) != nullptr) return;
    doubt("it stopped before building " + name + ", which may hold a change", "Build the tests with --build.");
  };
  for (const BaseView::Place& place : base_.places(whole.id)) {
    for (const ChangedInput& input : project_.inputs) {
      if (input.compiled || whole.scan->uses.contains(input.path) ||
          !place.scheduled->files_read.contains(fingerprints_.of_file(input.path)))
        continue;
      doubt("it stopped before reading " + input.change.file + ", which has changed", go_on);
    }
    for (const ScheduledProcess& process : place.scheduled->processes) check_is_built(process.program);
    for (const std::string& name : place.scheduled->plain_programs) {
      check_is_built(name);
      const KnownModule* program = modules_.program_named(name);
      if (program == nullptr || started.contains(name) || !catalog_.has_strong_change(program->everything())) continue;
      doubt("it stopped before running " + name + ", which holds a change", go_on);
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
