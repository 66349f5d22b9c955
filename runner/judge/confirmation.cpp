#include "runner/judge/confirmation.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "analyzer/history/quarantine.h"
#include "instrument/command/flag_table.h"
#include "runner/file_kinds.h"
#include "runner/judge/attribution.h"
#include "runner/judge/test_output.h"
#include "runner/judge/uncompared_files.h"

namespace flakecov {
namespace {

bool was_used_by_a_test(const ChangedInput& input, const PathHistory& history) {
  return std::ranges::any_of(history.nodes(), [&](const PathHistory::Node& node) {
    const auto use = node.scan->uses.find(input.path);
    return use != node.scan->uses.end() &&
           (use->second.read || (use->second.missed && input.status == FileStatus::deleted));
  });
}

bool is_accounted_for(const ChangedInput& input, const BuiltProject& project, const Observer& observer) {
  if (input.derived) return true;
  const bool is_source = input.compiled || !language_of(input.path, false).empty();
  const auto& nodes = observer.history().nodes();
  const KernelOpens* opens = nodes.empty() ? nullptr : nodes.front().trial->opens.get();
  std::error_code missing;
  const bool is_unwatched = opens != nullptr && !opens->files.contains(input.path) &&
                            fs::is_regular_file(fs::symlink_status(input.path, missing));
  if (is_unwatched && !input.compiled) return false;
  if (is_source || input.change.file == quarantine_file_name) return true;
  if (observer.opened_outside().contains(input.path)) return false;
  // Nothing shows a look for a file that the build no longer makes, if the watcher misses it.
  if (input.is_output && (input.status != FileStatus::deleted || !is_within(input.path, project.build_dir)))
    return true;
  return is_document(input.path) ||
         ((input.is_output || !is_configuration(input.change.file)) && was_used_by_a_test(input, observer.history()));
}

bool looks_like_memory_fault(const Observation& source, const Attempt& attempt) {
  const Execution& execution = source.trial->execution;
  const auto is_shells_word_for = [&](int signal) {
    return source.test_case == nullptr && execution.exit_code == 128 + signal;
  };
  return source.outcome == Outcome::crashed || !sanitizer_report(attempt.output).empty() ||
         std::ranges::any_of(std::array{SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV}, is_shells_word_for);
}

}  // namespace

Confirmation::Confirmation(const Settings& settings, const BuiltProject& project, const Store& store,
                           Observer& observer)
    : settings_(settings), project_(project), store_(store), observer_(observer), named_files_(project, settings.root) {
  may_shift_schedule_ = std::ranges::any_of(project.inputs, [](const ChangedInput& input) {
    return !input.is_output && !input.compiled && !is_code_or_document(input.path);
  });
  if (settings.confirm == Confirm::never) return;
  Words unproven;
  for (const ChangedInput& input : project.inputs) {
    if (!is_accounted_for(input, project, observer)) unproven.push_back(input.change.file);
  }
  if (!unproven.empty()) {
    const std::string more = unproven.size() > 1 ? fmt::format(" and {} more", unproven.size() - 1) : "";
    reason_for_all_ =
        fmt::format("the change holds {}{}, whose effect on tests cannot be traced", unproven.front(), more);
  } else if (project.base_is_partial && !project.inputs.empty()) {
    reason_for_all_ = "an earlier release of flakecov recorded the base, and less of its build";
  }
}

std::set<std::string> Confirmation::suspected_rivals(const Observation& source) const {
  std::set<std::string> names;
  for (const size_t rival : observer_.flow().rivals(source.number))
    names.insert(observer_.history().nodes()[rival].name());
  const auto failed_at_base = [&](const std::string& name) {
    const auto then = observer_.base().results().find({"", name});
    return then != observer_.base().results().end() && is_failure(then->second.outcome) &&
           then->second.verdict != Verdict::flaky;
  };
  const bool is_suspected =
      may_shift_schedule_ || failed_at_base(source.runner_test()) || std::ranges::any_of(names, failed_at_base);
  return is_suspected ? names : std::set<std::string>{};
}

std::string Confirmation::reason_in(const Observation& source, const Attempt& attempt) const {
  if (!source.scan->unproven.empty()) return source.scan->unproven;
  if (!is_failure(source.outcome)) return "";
  if (const std::set<std::string> rivals = suspected_rivals(source); !rivals.empty()) {
    return fmt::format("it collided with the test {}, and may do so in every run", *rivals.begin());
  }
  if (std::string named = named_files_.named_by(source, observer_.history()); !named.empty()) return named;
  if (const auto file = uncompared_file_read_by(source.number, observer_.history(), project_, settings_.root);
      !file.empty()) {
    return fmt::format("it read {}, which was made before the tests and is not compared with the base",
                       observer_.flow().display_path(file));
  }
  const Catalog& catalog = observer_.catalog();
  const auto holds_change = [&](const KnownModule* module) {
    return !catalog.changes(module->everything(), 1).empty();
  };
  if (std::ranges::any_of(source.scan->started, holds_change) && looks_like_memory_fault(source, attempt)) {
    return "its program holds a change, which may have moved what it crashed on";
  }
  const auto& nodes = observer_.history().nodes();
  for (size_t other = 0; source.outcome == Outcome::timed_out && other < nodes.size(); ++other) {
    if (other != source.number && nodes[other].lifetime().overlaps(source.trial->execution.lifetime) &&
        catalog.has_strong_change(observer_.flow().carried(other))) {
      return fmt::format("the test {} ran a change beside it, and may have held it up", nodes[other].name());
    }
  }
  return observer_.outside_servers().running().empty() ? ""
                                                       : "a program that holds a change is running outside the tests";
}

bool Confirmation::may_hide_later_failure(const std::vector<const Observation*>& sources) const {
  return std::ranges::any_of(sources, [&](const Observation* source) {
    return source->test_case != nullptr && is_failure(source->outcome) &&
           observer_.catalog().has_strong_change(observer_.flow().carried(source->number)) &&
           cases_explain(source->trial->execution, *source->scan) &&
           may_check_after_cases(source->trial->execution, *source->process);
  });
}

std::string Confirmation::reason_for(const TestId& test, const std::vector<Attempt>& attempts,
                                     const std::vector<const Observation*>& sources) const {
  if (settings_.confirm == Confirm::never) return "";
  // Even a proven flake spoils the exit status.
  if (may_hide_later_failure(sources)) {
    return "another case ran a change, and this failure may hide that of a check after the last case";
  }
  std::string reason = reason_for_all_;
  for (const Observation* source : sources) {
    if (reason.empty()) reason = reason_in(*source, attempts.front());
  }
  if (reason.empty() && settings_.confirm == Confirm::always) reason = "--confirm always asks for a pass";
  const auto is_proven = [&](const Attempt& attempt) {
    return is_failure(attempt.outcome) && store_.was_proven_flaky(test, attempt.message);
  };
  return !reason.empty() && std::ranges::all_of(attempts, is_proven) ? "" : reason;
}

}  // namespace flakecov
