#pragma once

#include "analyzer/store.h"

namespace flakecov {

// How one test fared in one run.
enum class Showing : char {
  none = '-',            // skipped, or never run
  infrastructure = 'i',  // says nothing about the test
  clean = 'p',           // every attempt passed
  mixed = 'r',           // its attempts disagree: it leaned on a retry
  proven_flake = 'f',    // it failed, and coverage cleared it
  broken = 'x',          // every attempt failed, and nothing cleared it
};

inline Showing showing_of(const ResultSummary& result) {
  if (result.verdict == Verdict::infrastructure) return Showing::infrastructure;
  if (result.failures == 0) return result.passes > 0 ? Showing::clean : Showing::none;
  if (result.passes > 0) return Showing::mixed;
  return result.verdict == Verdict::flaky ? Showing::proven_flake : Showing::broken;
}

inline bool is_counted(Showing showing) { return showing != Showing::none && showing != Showing::infrastructure; }
inline bool is_flake(Showing showing) { return showing == Showing::mixed || showing == Showing::proven_flake; }

// A store's history, as metrics and the gate read it.
class Timeline {
 public:
  explicit Timeline(const Store& store);

  const Store& store() const { return store_; }
  const std::vector<StoredRun>& runs() const { return runs_; }  // oldest first
  const std::vector<TestId>& tests() const { return tests_; }

  // An imported case has no program. It joins the test of that name, if just one program has one.
  uint32_t joined_number(const StoredRun& run, uint32_t test) const {
    return run.run.kind == RunKind::import ? joined_[test] : test;
  }
  // The test's number, or that of the imported case which it will join.
  std::optional<uint32_t> number_of(const TestId& test) const;

  // With joined numbers. A runner's test whose cases explain its failure counts as a pass.
  RunSummary read(const StoredRun& run) const;

 private:
  const Store& store_;
  std::vector<StoredRun> runs_;
  std::vector<TestId> tests_;
  std::map<TestId, uint32_t> numbers_;
  std::vector<uint32_t> joined_;
  std::set<std::string> case_names_;
};

}  // namespace flakecov
