#include "runner/judge/attribution.h"

#include <algorithm>

#include "runner/judge/test_output.h"
#include "support/paths.h"

namespace flakecov {
namespace {

bool has_failed_case(const FrameworkProcess& process) {
  return std::ranges::any_of(process.cases, is_failure, &CaseRun::outcome);
}

bool died_in_a_case(const FrameworkProcess& process) {
  const auto has_run = [](const CaseRun& test) { return took_part(test.outcome); };
  const auto last = std::find_if(process.cases.rbegin(), process.cases.rend(), has_run);
  return !process.finished && last != process.cases.rend() &&
         (last->outcome == Outcome::crashed || last->outcome == Outcome::timed_out);
}

// Where a failure leaves no mark but the exit status, which a failed case has spoilt already.
Reach reach_outside_cases(const Trace& trace, const Scan& scan) {
  const auto root = std::ranges::find_if(trace.processes, &FrameworkProcess::is_root);
  if (root != trace.processes.end()) return root->finished ? scan.over({root->span.end, SIZE_MAX}) : Reach();
  std::vector<bool> is_inside(scan.intervals.size());
  for (const FrameworkProcess& process : trace.processes) {
    for (const CaseRun& test : process.cases) {
      // A script goes on after a crash, within the span of the case that never finished.
      if (test.outcome == Outcome::crashed) continue;
      for (size_t i = test.span.first; i < std::min(test.span.end, is_inside.size()); ++i) is_inside[i] = true;
    }
  }
  Reach reach;
  for (size_t i = 0; i < is_inside.size(); ++i) {
    if (!is_inside[i]) reach.add(scan.intervals[i]);
  }
  return reach;
}

}  // namespace

bool is_judged_whole(const SuiteTest& test) {
  return test.properties.contains("WILL_FAIL") || test.properties.contains("PASS_REGULAR_EXPRESSION");
}

bool left_early_unnoticed(const Execution& execution) {
  return execution.outcome == Outcome::passed && execution.exit_code == 0 && execution.signal == 0 &&
         !is_judged_whole(execution.test) &&
         std::ranges::any_of(execution.trace.processes,
                             [](const FrameworkProcess& process) { return process.is_root && !process.finished; });
}

bool overrules_cases(const Execution& execution) {
  return (execution.outcome == Outcome::passed || execution.outcome == Outcome::skipped) &&
         !left_early_unnoticed(execution);
}

bool cases_explain(const Execution& execution, const Scan& scan) {
  const auto& processes = execution.trace.processes;
  const auto is_accounted_for = [](const FrameworkProcess& process) {
    return !process.failed_outside_cases && (process.finished || died_in_a_case(process));
  };
  // A process that a case started, such as a death test's, is that case's affair.
  const auto root = std::ranges::find_if(processes, &FrameworkProcess::is_root);
  const auto first = root == processes.end() ? processes.begin() : root;
  const auto end = root == processes.end() ? processes.end() : root + 1;
  if (!std::all_of(first, end, is_accounted_for) || !reach_outside_cases(execution.trace, scan).empty()) return false;
  if (std::any_of(first, end, died_in_a_case)) return true;
  return execution.failed_by_exit_code && std::any_of(first, end, has_failed_case) &&
         !has_fatal_sanitizer_report(execution.output);
}

bool may_check_after_cases(const Execution& execution, const FrameworkProcess& process) {
  if (!process.finished) return false;
  const auto& intervals = execution.trace.intervals;
  std::set<std::string> written;  // by name, since a path has many spellings
  for (size_t at = 0; at < intervals.size(); ++at) {
    for (const auto& [access, path] : intervals[at].files) {
      if (at < process.span.end && modifies(access)) written.insert(file_name(path));
      if (at < process.span.end) continue;
      // Outside a script, it may be a helper that a case has left behind.
      if ((access == Access::run && !process.is_root) || (access == Access::read && written.contains(file_name(path))))
        return true;
    }
  }
  // A script may just say that it is done.
  return process.is_root ? may_go_on_after_summary(execution.output) : contains(execution.output, "leaked mock object");
}

}  // namespace flakecov
