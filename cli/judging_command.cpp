#include "cli/judging_command.h"

#include "cli/options/common_options.h"
#include "cli/publishing.h"
#include "cli/terminal/summary.h"
#include "runner/judge/test_run.h"

namespace flakecov {

void JudgingCommand::declare(Options& options) {
  add_build_options(options, settings);
  add_suite_options(options, settings);
  for (const ReportFormat& format : report_formats()) {
    options.add(format.name, report_files_[format.name], "FILE", format.help).output();
  }
  add_verdict_options(options, settings);
}

int JudgingCommand::run(Terminal& terminal) {
  return publish([&] { return judge(); }, [&](const Report& report) { write_reports(terminal, report); },
                 [&](const Report& report) { print_summary(terminal, report); });
}

Report JudgingCommand::judge() {
  check_store_is_writable(settings);
  OpenProject open(settings);
  const BuiltProject project = obtain_build(open.workspace);
  JudgedRun judged = test_project(settings, open.workspace, project, open.store, open.progress);
  if (settings.report_only)
    judged.run.notes.emplace_back("By --report-only, the exit status is the test runner's own.");
  return {std::move(judged.run), settings.report_only ? judged.runner_status : static_cast<int>(judged.status)};
}

void JudgingCommand::write_reports(Terminal& terminal, const Report& report) const {
  for (const ReportFormat& format : report_formats()) {
    const fs::path& file = report_files_.at(format.name);
    if (!file.empty()) write_output(file, format.render(report));
  }
  if (environment_value("GITHUB_ACTIONS") == "true") terminal.raw(github_annotations(report));
}

}  // namespace flakecov
