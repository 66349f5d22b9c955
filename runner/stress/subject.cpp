#include "runner/stress/subject.h"

#include <algorithm>

#include "runner/judge/attribution.h"
#include "runner/judge/test_output.h"

namespace flakecov {

Sightings::Sightings(const Subject& subject, const Execution& execution) : subject_(subject), execution_(execution) {
  bool has_failed_case = false;
  for (const FrameworkProcess& process : execution.trace.processes) {
    for (const CaseRun& test : process.cases) {
      cases_.emplace(test.name, std::pair{&process, &test});
      started_ += took_part(test.outcome) ? 1 : 0;
      has_failed_case = has_failed_case || is_failure(test.outcome);
    }
  }
  is_unexplained_ = is_failure(execution.outcome) && !has_failed_case;
}

// Where a command repeats a case, one failure is enough.
const CaseRun* Sightings::find(const Target& target) const {
  const CaseRun* found = nullptr;
  for (auto [at, end] = cases_.equal_range(target.id.name); at != end; ++at) {
    const auto [process, test] = at->second;
    if (process->program != target.program) continue;
    if (found == nullptr || !took_part(found->outcome) || is_failure(test->outcome)) found = test;
  }
  return found;
}

Outcome Sightings::outcome_of(const Target& target) const {
  if (!took_part(execution_.outcome)) return execution_.outcome;
  const bool blames_only_case = subject_.targets.size() == 1 && started_ <= 1;
  if (target.program.empty()) {
    if (!subject_.has_cases()) return execution_.outcome;
    return is_unexplained_ && !blames_only_case ? execution_.outcome : Outcome::passed;
  }
  const CaseRun* test = find(target);
  const Outcome outcome = test != nullptr ? test->outcome : Outcome::not_run;
  if (is_unexplained_ && blames_only_case && (started_ == 0 || took_part(outcome))) return execution_.outcome;
  return is_failure(outcome) && overrules_cases(execution_) ? Outcome::passed : outcome;
}

double Sightings::seconds_of(const Target& target) const {
  const CaseRun* test = find(target);
  return test != nullptr ? test->seconds : execution_.seconds;
}

Attempt Sightings::attempt_of(const Target& target) const {
  const CaseRun* test = find(target);
  const bool is_own = test != nullptr && is_failure(test->outcome);
  const std::string_view whole = execution_.output;
  const std::string_view output = is_own ? output_of_case(whole, test->name).value_or(whole) : whole;
  return {.outcome = outcome_of(target),
          .message = fit_to_store(is_own && !test->message.empty() ? test->message : execution_.detail, subject_.test),
          .output = fit_to_store(output, subject_.test)};
}

Words Sightings::cases_before(const Target& target) const {
  Words names;
  const CaseRun* own = find(target);
  for (const FrameworkProcess& process : execution_.trace.processes) {
    names.clear();
    for (const CaseRun& test : process.cases) {
      if (&test == own) return names;
      if (took_part(test.outcome)) names.push_back(test.name);
    }
  }
  return {};
}

}  // namespace flakecov
