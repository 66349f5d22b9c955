#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "analyzer/model.h"
#include "analyzer/store/result_summary.h"

namespace flakecov {

struct BaseResult {
  Outcome outcome = Outcome::not_run;
  std::optional<Verdict> verdict;
  std::set<std::string> signatures;  // of its failures
  bool is_steady = false;            // it failed more than once in a row, and never passed

  bool failed_with(const std::string& message) const { return signatures.contains(failure_signature(message)); }
};

// What the clean runs of one commit and configuration recorded, shards and filtered runs joined. A later result for a
// test replaces an earlier one, but a skip or an infrastructure failure replaces nothing, and nothing replaces a
// failure that the change was blamed for.
struct Baseline {
  std::string commit;
  std::string manifest;                // of the latest of those runs
  std::vector<std::string> schedules;  // of all of them, oldest first
  std::map<TestId, BaseResult> tests;
};

// A run as the store lists it: its plain fields but `base` and `base_distance`, and none of its lists.
struct StoredRun {
  int64_t id = 0;
  Run run;
};

// A test's move into or out of the gate.
struct GateChange {
  TestId test;
  int64_t time = 0;
  std::string state;
  std::string reason;
};

// The history of runs, in SQLite. Several processes may use one at a time.
class Store {
 public:
  // Creates the file if need be. Refuses one that is damaged, foreign or newer, and leaves it as it is.
  explicit Store(const fs::path& path);
  // An empty one, in memory.
  Store();
  ~Store();

  // All or nothing. False if a run with this uid is there already. Times are kept to the microsecond; `if_failed` and a
  // plain pass's `rerun` are not kept.
  bool record(const Run& run);

  // The commits that can serve as a base.
  std::set<std::string> base_commits(const std::string& configuration) const;
  // Uses the runs with these options if there are any, and else those with the options of the latest run.
  std::optional<Baseline> baseline(const std::string& commit, const std::string& configuration,
                                   const std::string& options) const;

  // Contents under their hash_text(), which is returned. They are stored with the first run that needs them.
  std::string put_blob(std::string_view contents);
  std::optional<std::string> blob(const std::string& key) const;

  // Random, and fixed for this store.
  std::string salt() const;

  // Whether a failure of this test with the same message (see failure_signature) was `flaky` or `flaky-on-retry`.
  bool was_proven_flaky(const TestId& test, const std::string& message) const;
  bool was_ever_proven_flaky(const TestId& test) const;

  // The newest runs that have a test of this name, newest first, each holding only the tests of that name.
  std::vector<Run> runs_of(const std::string& name, int limit) const;

  // Oldest first.
  std::vector<StoredRun> runs() const;
  // Every test that was ever recorded, by its number. It covers the runs that were listed before the call.
  std::vector<TestId> tests() const;
  RunSummary summary(const StoredRun& run) const;
  // The whole run, or with only the results that `wanted` picks.
  Run load(const StoredRun& run, const std::function<bool(const ResultSummary&)>& wanted = {}) const;

  // Oldest first. A change that is there already is not added again.
  std::vector<GateChange> gate_changes() const;
  void record_gate_changes(const std::vector<GateChange>& changes);

  // Removes these runs, with the blobs that only they need, and shrinks the file.
  void remove(const std::vector<StoredRun>& runs);
  // The tests with a lower number than this were known to runs that have been removed.
  uint32_t tests_before_pruning() const;

 private:
  void renew_signatures() const;

  struct State;
  std::unique_ptr<State> state_;
};

// The keys of every blob that a run refers to.
std::set<std::string> needed_blobs(const Run& run);

}  // namespace flakecov
