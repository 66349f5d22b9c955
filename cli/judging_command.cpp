#include "cli/judging_command.h"

#include "cli/options/common_options.h"
#include "cli/terminal/summary.h"
#include "runner/judge/test_run.h"
#include "support/secrets.h"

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
  Report report;
  try {
    report = judge();
  } catch (const Error& error) {
    publish_failure(terminal, error);
    throw;
  }
  // The files come first, since a reader such as `head` may end the program during the summary.
  try {
    publish(terminal, report);
  } catch (const Error&) {
    print_summary(terminal, report);
    throw;
  }
  print_summary(terminal, report);
  return report.exit_status;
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

// An earlier run's reports must not pass for this one's.
void JudgingCommand::publish_failure(Terminal& terminal, const Error& failure) const {
  try {
    publish(terminal, {.run = {.complete = false},
                       .exit_status = static_cast<int>(failure.status()),
                       .error = pending_interrupt() != 0 ? "interrupted" : mask_secrets(failure.what())});
  } catch (const Error& further) {
    throw Error(std::string(failure.what()) + "\nAlso: " + further.what(), failure.status());
  }
}

void JudgingCommand::publish(Terminal& terminal, const Report& report) const {
  for (const ReportFormat& format : report_formats()) {
    const fs::path& file = report_files_.at(format.name);
    if (!file.empty()) write_output(file, format.render(report));
  }
  if (environment_value("GITHUB_ACTIONS") == "true") terminal.raw(github_annotations(report));
}

}  // namespace flakecov
