#pragma once

#include <map>
#include <memory>
#include <set>

#include "analyzer/model.h"

namespace flakecov {

struct BaseResult {
  Outcome outcome = Outcome::not_run;
  std::optional<Verdict> verdict;
};

// What the clean runs of one commit and configuration recorded, shards and filtered runs joined. A later result for a
// test replaces an earlier one, but a skip or an infrastructure failure replaces nothing.
struct Baseline {
  std::string commit;
  std::string manifest;                // of the latest of those runs
  std::vector<std::string> schedules;  // of all of them, oldest first
  std::map<TestId, BaseResult> tests;
};

// The history of runs, in SQLite.
class Store {
 public:
  // Creates the file if need be. Refuses one that is damaged, foreign or newer, and leaves it as it is.
  explicit Store(const fs::path& path);
  ~Store();

  // All or nothing.
  void record(const Run& run);

  // The commits that can serve as a base.
  std::set<std::string> base_commits(const std::string& configuration) const;
  // Uses the runs with these options if there are any, and else those with the options of the latest run.
  std::optional<Baseline> baseline(const std::string& commit, const std::string& configuration,
                                   const std::string& options) const;

  // Compressed contents under their hash_text(), which is returned.
  std::string put_blob(std::string_view contents);
  std::optional<std::string> blob(const std::string& key) const;

  // Random, and fixed for this store.
  std::string salt() const;

  // Whether a failure of this test with the same message (numbers and addresses aside) was `flaky` or `flaky-on-retry`.
  bool was_proven_flaky(const TestId& test, const std::string& message) const;

  // Seconds per test, from recent runs.
  std::map<TestId, double> durations() const;

  // The newest runs that have a test of this name, newest first, each holding only the tests of that name.
  std::vector<Run> runs_of(const std::string& name, int limit) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace flakecov
