#include "analyzer/verdict.h"

#include <fmt/format.h>

#include <algorithm>

namespace flakecov {
namespace {

constexpr const char* held_up_code = "held-up";

bool is_strong_change(const Change& change) { return !change.weak; }

// "src/a.cpp:12 (the statement differs) and 2 more", led by a strong change if there is one.
std::string sum_up_changes(const std::vector<Change>& changes) {
  const auto strong = std::ranges::find_if(changes, is_strong_change);
  const Change& lead = strong == changes.end() ? changes.front() : *strong;
  std::string text = lead.line > 0 ? fmt::format("{}:{}", lead.file, lead.line) : lead.file;
  const std::string& detail = lead.detail.empty() ? lead.kind : lead.detail;
  text = text.empty() ? detail : fmt::format("{} ({})", text, detail);
  return changes.size() > 1 ? fmt::format("{}, and {} more", text, changes.size() - 1) : text;
}

Judgement unknown_for(const Doubt& doubt) { return {Verdict::unknown, doubt.reason, doubt.remedy, doubt.code}; }

Judgement likely_flaky_for(const std::string& reason, const std::string& remedy) {
  return {Verdict::likely_flaky, reason, remedy};
}

Judgement judge_failure(const Evidence& evidence) {
  if (evidence.at_base == AtBase::failed) {
    return {Verdict::still_failing, "it failed at the base too",
            "Fix the test, or pass --allow still-failing if it is broken on the target branch."};
  }
  if (std::ranges::any_of(evidence.direct, is_strong_change)) {
    return {Verdict::suspect,
            fmt::format("{} {}", evidence.at_base == AtBase::absent ? "it is a new test, and reached" : "it reached",
                        "a change: " + sum_up_changes(evidence.direct)),
            "Look at the changes that it reached."};
  }
  if (evidence.at_base == AtBase::absent) {
    return {Verdict::suspect, "it is a new test", "Make it pass: it has no earlier pass to compare with."};
  }
  // A change can break what looks like the environment: a fixture's address, the number of descriptors.
  if (!evidence.infrastructure.empty() && evidence.direct.empty() && evidence.indirect.empty() &&
      evidence.doubts.empty()) {
    return {Verdict::infrastructure, "the environment failed: " + evidence.infrastructure,
            "Mend the environment and run again, or pass --allow infrastructure."};
  }
  if (evidence.at_base == AtBase::no_base) {
    return unknown_for({"no-base", "there is no base to compare with",
                        "Run flakecov on an earlier commit first, or pass --base REV --trust-base."});
  }
  if (evidence.at_base == AtBase::no_result) {
    return unknown_for({"no-base-result", "it has no result at the base, where it was skipped, filtered out or not run",
                        "Run this test on the base commit, or pass --base with a commit on which it ran."});
  }
  if (!evidence.doubts.empty()) return unknown_for(evidence.doubts.front());
  if (!evidence.direct.empty()) {
    return likely_flaky_for("it reached only a change that should not matter: " + sum_up_changes(evidence.direct),
                            "If it fails every time, look at that change.");
  }
  if (!evidence.indirect.empty()) {
    return likely_flaky_for(
        fmt::format("it reached no change itself, but {} {}", evidence.route, sum_up_changes(evidence.indirect)),
        "If it fails every time, look for state that one test leaves for another.");
  }
  if (!evidence.unproven.empty()) {
    const size_t attempts = evidence.attempts.size();
    const std::string tried =
        attempts > 1 ? fmt::format("it failed {} times in a row", attempts) : "no retry has confirmed a flake";
    return {Verdict::likely_flaky,
            fmt::format("it reached no change that can be seen, but {}, and {}", evidence.unproven, tried),
            "If it passes at the base, look at that change.", "", true};
  }
  if (evidence.at_base == AtBase::flaked) {
    return likely_flaky_for("it reached no change, but it has no pass at the base, where it was flaky too",
                            "Fix the flake: `flakecov stress` looks for its cause.");
  }
  return {Verdict::flaky, "it passed at the base, and this failure ran no changed code and read no changed file",
          "`flakecov stress` looks for the cause."};
}

}  // namespace

AtBase standing_at_base(Outcome outcome, std::optional<Verdict> verdict) {
  if (outcome == Outcome::passed) return AtBase::passed;
  // A failure with no verdict is a program's, which its cases explained. It says nothing of a failure outside them.
  if (!is_failure(outcome) || !verdict || verdict == Verdict::infrastructure) return AtBase::no_result;
  return verdict == Verdict::flaky ? AtBase::flaked : AtBase::failed;
}

Judgement judge(const Evidence& evidence) {
  const auto& attempts = evidence.attempts;
  if (std::ranges::any_of(attempts, is_failure)) {
    if (attempts.back() != Outcome::passed) return judge_failure(evidence);
    std::string reason = fmt::format("it failed, then passed on attempt {}", attempts.size());
    if (!evidence.direct.empty()) reason += "; it reached a change: " + sum_up_changes(evidence.direct);
    return {Verdict::flaky_on_retry, reason, "`flakecov stress` looks for the cause."};
  }
  if (attempts.empty() || attempts.back() == Outcome::not_run) {
    const std::string why = evidence.not_run_reason.empty() ? "" : ": " + evidence.not_run_reason;
    if (evidence.is_held_up) {
      return unknown_for({held_up_code, "a failure of the environment kept it from running" + why,
                          "Mend the environment and run again."});
    }
    return unknown_for(
        {"not-run", "it was selected but did not run to its end" + why, "Mend what stopped it, and run again."});
  }
  return {};
}

bool blocks(Verdict verdict) { return verdict != Verdict::flaky && verdict != Verdict::flaky_on_retry; }

ExitStatus exit_status_of(const Run& run) {
  ExitStatus status = ExitStatus::ok;
  for (const TestResult& test : run.tests) {
    if (!test.blocking) continue;
    if (test.verdict != Verdict::infrastructure && test.doubt_code != held_up_code) return ExitStatus::blocked;
    status = ExitStatus::infrastructure;
  }
  return status;
}

}  // namespace flakecov
