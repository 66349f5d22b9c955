#include "runner/suite/ctest/results.h"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace flakecov {
namespace {

void apply_status(Execution& execution, const ShadowTest& shadow) {
  const std::string& status = shadow.status;
  const auto& properties = execution.test.properties;
  if (status.empty()) {
    apply_runner_outcome(execution, Outcome::not_run, "CTest stopped before this test finished");
  } else if (status == "Passed") {
    apply_runner_outcome(execution, Outcome::passed, "");
  } else if (status.starts_with("Skipped") || contains(status, "(Disabled)")) {
    apply_runner_outcome(execution, Outcome::skipped, "");
  } else if (status.starts_with("Not Run")) {
    apply_runner_outcome(execution, Outcome::not_run, shadow.remark.empty() ? "CTest did not run it" : shadow.remark);
  } else if (status.starts_with("Timeout")) {
    apply_runner_outcome(execution, Outcome::timed_out, "CTest stopped it at its time limit");
    execution.seconds = shadow.seconds;
    // The default is recorded as no limit, but the base may have had a longer one.
    execution.test.timeout_seconds = shadow.entry->time_limit;
  } else if (status.starts_with("Failed ")) {
    apply_runner_outcome(execution, Outcome::failed, replace_all(std::string(trim(status.substr(7))), "\n]", "]"));
  } else if (execution.outcome == Outcome::not_run) {
    apply_runner_outcome(execution, status == "Failed" ? Outcome::failed : Outcome::crashed, status);
  } else {
    const bool should_have_failed = execution.outcome == Outcome::passed && properties.contains("WILL_FAIL");
    apply_runner_outcome(execution, Outcome::failed, should_have_failed ? "it passed, but WILL_FAIL is set" : "");
  }
}

}  // namespace

void CTestLines::add(std::string_view line) {
  if (current_ == nullptr && !start(line)) return;
  text_.append(line).push_back('\n');
  if (line.ends_with(" sec")) finish();
}

bool CTestLines::start(std::string_view& line) {
  size_t number = 0;
  int length = 0;
  if (std::sscanf(std::string(line).c_str(), "%*u/%*u Test #%zu:%n", &number, &length) != 1 || length == 0 ||
      number - 1 >= numbered_.size()) {
    if (!trim(line).starts_with("Start ")) remark_ = trim(line);
    return false;
  }
  current_ = numbered_[number - 1];
  line.remove_prefix(std::min<size_t>(length + 1, line.size()));
  return true;
}

void CTestLines::finish() {
  std::string_view rest = text_;
  if (rest.starts_with(current_->entry->name)) rest.remove_prefix(current_->entry->name.size());
  rest.remove_suffix(std::min(rest.size(), std::string_view(" sec\n").size()));
  const size_t time = rest.find_last_not_of("0123456789.") + 1;
  current_->seconds = std::strtod(std::string(rest.substr(time)).c_str(), nullptr);
  rest = rest.substr(0, time);
  // Where the name was printed differently, it is skipped up to the status.
  const size_t stars = rest.find("***");
  current_->status = stars != std::string_view::npos  ? trim(rest.substr(stars + 3))
                     : trim(rest).ends_with("Passed") ? "Passed"
                                                      : trim(rest);
  current_->remark = std::exchange(remark_, "");
  progress_.status(std::to_string(++finished_) + "/" + std::to_string(numbered_.size()) + " " +
                   current_->entry->test.name);
  current_ = nullptr;
  text_.clear();
}

Execution collect_execution(const ShadowTest& shadow) {
  Execution execution = LaunchFolder::collect(shadow.files);
  execution.test = shadow.entry->test;
  apply_status(execution, shadow);
  return execution;
}

}  // namespace flakecov
