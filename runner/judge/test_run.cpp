#include "runner/judge/test_run.h"

#include "runner/judge/judge_suite.h"

namespace flakecov {

JudgedRun test_project(const Settings& settings, Workspace& workspace, const BuiltProject& project, Store& store,
                       Progress& progress) {
  const std::unique_ptr<Suite> suite = open_suite(settings, project, progress);
  JudgedRun judged = judge_suite(
      settings, project, *suite, store, progress,
      [&](const std::set<std::string>& written) { return workspace.after_tests(written); },
      [&](BuiltProject& tested, const FailureHits& hits) { workspace.refine(tested, hits); });
  workspace.note_result(judged.status == ExitStatus::blocked);
  return judged;
}

}  // namespace flakecov
