// What a run records. Reports and the store both start from these types.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/change.h"

namespace flakecov {

enum class Outcome { passed, failed, crashed, timed_out, skipped, not_run };

// In order of precedence: where several fit, the first wins.
enum class Verdict { flaky_on_retry, still_failing, suspect, infrastructure, unknown, likely_flaky, flaky };

// The names that users see: "timed-out", "likely-flaky".
std::string_view name_of(Outcome outcome);
std::string_view name_of(Verdict verdict);
std::optional<Verdict> verdict_named(std::string_view name);

inline bool is_failure(Outcome outcome) {
  return outcome == Outcome::failed || outcome == Outcome::crashed || outcome == Outcome::timed_out;
}

struct TestId {
  std::string program;  // the executable of a framework's case; empty for a test of the runner's (CTest, Meson)
  std::string name;

  auto operator<=>(const TestId&) const = default;
};
FLAKECOV_RECORD(TestId, program, name)

struct Attempt {
  Outcome outcome = Outcome::not_run;
  double seconds = 0;
  std::string strategy;  // empty for the first attempt; else how the retry was made
  std::string message;   // the framework's first failure message, or how the process ended
  std::string output;    // kept for failures only, bounded, with secrets masked
  bool infrastructure = false;
};

struct TestResult {
  TestId id;
  Outcome outcome = Outcome::not_run;  // of the last attempt
  std::optional<Verdict> verdict;      // none for a plain pass or a skip
  bool blocking = false;
  std::string reason;
  std::string remedy;
  std::string doubt_code;        // for `unknown`
  std::vector<Change> changes;   // what it ran or read, in passing tests too
  std::vector<Change> indirect;  // what could have reached it indirectly
  std::vector<Attempt> attempts;
  std::string rerun;                 // a shell command
  std::string sanitizer_report;      // shown whatever the verdict
  std::vector<std::string> notes;    // further sentences for people, such as why it does not block
  std::optional<Outcome> at_base;    // its outcome there
  std::optional<Verdict> if_failed;  // for a pass: the verdict that a failure would have had
  bool confirms_failure = false;     // likewise: that failure would first have been retried
  // A runner's test whose cases are listed on their own. It is stored, but reports and metrics show it only when it has
  // a verdict, which is when it failed in a way that no case explains.
  bool holds_cases = false;
  // Stress lists one attempt and counts the others. It keeps its options, so that --verify can repeat them.
  uint32_t further_passes = 0;
  uint32_t further_failures = 0;
  std::string stress_recipe;
};

enum class RunKind { run, stress, import };

// A changed text file as a unified diff, for `explain` and the dashboard.
struct FileDiff {
  std::string file;
  std::string patch;
};

// A field that is added here or to TestResult is stored once store/details_format.cpp lists it.
struct Run {
  RunKind kind = RunKind::run;
  std::string uid;      // makes merging and importing safe to repeat; the store fills it in if empty
  int64_t started = 0;  // seconds since 1970
  double build_seconds = 0;
  double test_seconds = 0;
  std::string commit;
  std::string branch;
  bool dirty = false;         // a run with uncommitted edits is never a base
  bool complete = true;       // false if it was interrupted
  std::string configuration;  // compiler, build type and platform
  std::string options;        // a hash of the further build options; a base with the same ones is preferred
  std::string base;           // empty if there is none
  int base_distance = -1;     // commits back, if it is an ancestor
  int shard = 1;
  int shard_count = 1;
  std::string manifest;  // keys of blobs: how it was built, and how its tests were defined and ordered
  std::string schedule;
  std::vector<std::string> blobs;  // every blob that the run needs, so that merging and pruning can follow
  std::vector<TestResult> tests;
  std::vector<Change> changes;           // every change that was probed or watched
  std::vector<Change> untested_changes;  // those that no test ran
  std::vector<FileDiff> diffs;
  std::vector<TestId> newly_skipped;
  std::vector<TestId> vanished;
  std::vector<std::string> notes;
};

}  // namespace flakecov
