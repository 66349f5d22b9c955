#include "runner/suite/case_timeline.h"

#include <algorithm>

namespace flakecov {
namespace {

// A harness may pass any number, and an unknown one must not count as a pass.
Outcome outcome_numbered(int64_t number) {
  switch (number) {
    case FLAKECOV_PASSED:
      return Outcome::passed;
    case FLAKECOV_CRASHED:
      return Outcome::crashed;
    case FLAKECOV_TIMED_OUT:
      return Outcome::timed_out;
    case FLAKECOV_SKIPPED:
      return Outcome::skipped;
    default:
      return Outcome::failed;
  }
}

std::string placed_message(const Mark& mark) {
  std::string text(trim(mark.text));
  if (mark.file.empty()) return text;
  return fs::path(mark.file).filename().string() + ":" + std::to_string(mark.number) + ": " + text;
}

}  // namespace

std::string numbered_name(const std::string& name, size_t number) {
  return number > 1 ? name + " #" + std::to_string(number) : name;
}

std::string_view unnumbered_name(std::string_view name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  return digits < name.size() && name.substr(0, digits).ends_with(" #") ? name.substr(0, digits - 2) : name;
}

bool CaseTimeline::add(uint32_t number, Mark mark) {
  if (mark.event == FLAKECOV_RUN_STARTED) {
    const FrameworkProcess process{
        .framework = mark.text, .program = mark.file, .is_root = mark.is_root, .span = {mark.interval, 0}};
    return runs_.try_emplace(number, Run{.process = process}).second;
  }
  const auto found = runs_.find(number);
  if (found == runs_.end()) return false;
  Run& run = found->second;
  if (mark.event <= FLAKECOV_CASE_FINISHED && !run.suites.empty() && run.suites.back().end == 0) {
    run.suites.back().end = mark.interval;
  }
  const bool is_end = mark.event == FLAKECOV_RUN_FINISHED || mark.event == FLAKECOV_SUITE_FINISHED;
  if (is_end && mark.number != FLAKECOV_PASSED) run.process.failed_outside_cases = true;
  switch (mark.event) {
    case FLAKECOV_RUN_FINISHED:
      run.process.finished = true;
      run.process.span.end = mark.interval;
      break;
    case FLAKECOV_SUITE_STARTED:
      run.suites.push_back({mark.interval, 0});
      break;
    case FLAKECOV_SUITE_FINISHED:
      if (!run.suites.empty()) run.suites.pop_back();
      break;
    case FLAKECOV_CASE_STARTED:
      start_case(run, mark);
      break;
    case FLAKECOV_CASE_FINISHED:
      if (run.in_case) finish_case(run, mark, outcome_numbered(mark.number));
      break;
    case FLAKECOV_CASE_SELECTED:
      run.selected.push_back(std::move(mark.text));
      break;
    case FLAKECOV_CASE_DISABLED:
      run.disabled.push_back(std::move(mark.text));
      break;
    case FLAKECOV_CASE_MESSAGE:
      if (run.in_case) run.process.cases.back().message = placed_message(mark);
      break;
    default:
      break;
  }
  return true;
}

void CaseTimeline::start_case(Run& run, Mark& mark) {
  constexpr size_t most_namesakes = 1000;
  ++run.starts[mark.text];
  auto& places = run.places[mark.text];
  const std::pair place{std::move(mark.file), static_cast<int>(mark.number)};
  const size_t index = std::ranges::find(places, place) - places.begin();
  if (index == places.size() && index < most_namesakes) places.push_back(place);
  run.process.cases.push_back({.name = numbered_name(mark.text, index + 1),
                               .file = place.first,
                               .line = place.second,
                               .outcome = Outcome::crashed,
                               .span = {mark.interval, 0},
                               .suite_setup = run.suites.empty() ? Span{} : run.suites.back()});
  run.process.finished = false;
  run.process.span.end = 0;
  run.in_case = true;
  run.case_start = mark.nanoseconds;
}

void CaseTimeline::finish_case(Run& run, Mark& mark, Outcome outcome) {
  CaseRun& test = run.process.cases.back();
  test.outcome = outcome;
  test.span.end = mark.interval;
  test.seconds = static_cast<double>(std::max(mark.nanoseconds, run.case_start) - run.case_start) / 1e9;
  if (!mark.text.empty() || !is_failure(outcome)) test.message = std::move(mark.text);
  run.in_case = false;
}

void CaseTimeline::add_unstarted_cases(Run& run) {
  FrameworkProcess& process = run.process;
  // A framework that ends well without starting a case has skipped it, as after GTEST_SKIP in a global set-up.
  const bool ended_well = process.finished && !process.failed_outside_cases &&
                          std::ranges::none_of(process.cases, is_failure, &CaseRun::outcome);
  for (std::string& name : run.disabled) {
    ++run.starts[name];
    process.cases.push_back({.name = std::move(name), .outcome = Outcome::skipped});
  }
  for (std::string& name : run.selected) {
    if (size_t& starts = run.starts[name]; starts > 0) {
      --starts;
    } else {
      process.cases.push_back({.name = std::move(name), .outcome = ended_well ? Outcome::skipped : Outcome::not_run});
    }
  }
}

std::vector<FrameworkProcess> CaseTimeline::finish(size_t interval_count) {
  std::vector<FrameworkProcess> processes;
  for (auto& [number, run] : runs_) {
    if (run.process.span.end == 0) run.process.span.end = interval_count;
    for (CaseRun& test : run.process.cases) {
      if (test.span.end == 0) test.span.end = interval_count;
    }
    add_unstarted_cases(run);
    processes.push_back(std::move(run.process));
  }
  return processes;
}

}  // namespace flakecov
