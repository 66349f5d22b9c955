// Every test of the run, with its attempts and the evidence gathered over them.
#pragma once

#include "runner/judge/confirmation.h"
#include "runner/judge/infrastructure.h"
#include "runner/judge/leftover_check.h"
#include "runner/judge/observer.h"

namespace flakecov {

using Observations = std::vector<const Observation*>;

struct TestRecord {
  TestId id;
  std::vector<Attempt> attempts;
  // Where the first attempt went worst. A retry must pass in each of these tests of the runner's.
  Observations sources;
  Reach direct;
  Reach indirect;
  std::string route;
  std::string infrastructure;  // the latest symptom
  std::string sanitizer_report;
  Words notes;
  bool holds_cases = false;
  bool is_explained = false;
  bool passed_on_leftovers = false;
  bool may_hide_later_failure = false;
  std::string unproven;
  std::set<std::string> rivals;  // see Confirmation::suspected_rivals

  Outcome outcome() const { return attempts.back().outcome; }
  // Whether it has a failure of its own to answer for.
  bool is_failing() const { return is_failure(outcome()) && !is_explained; }
};

class Ledger {
 public:
  Ledger(Observer& observer, const InfrastructureSigns& signs, const Confirmation& confirmation,
         const LeftoverCheck& leftovers)
      : observer_(observer), signs_(signs), confirmation_(confirmation), leftovers_(leftovers) {}

  // Only the tests in `retried` gain an attempt. Others may have run again to set the scene, which clears nothing.
  void enter(const std::vector<Observation>& observations, const std::set<TestId>& retried = {},
             std::string_view strategy = {});

  const std::deque<TestRecord>& records() const { return records_; }
  const TestRecord* find(const TestId& id) const;

  // With at most `limit` changes of each sort.
  Evidence evidence(const TestRecord& record, size_t limit = SIZE_MAX) const;
  std::optional<Verdict> verdict(const TestRecord& record) const;

 private:
  void enter_first_attempt(TestRecord& record, const Observations& group);
  void enter_retry(TestRecord& record, Observations group, std::string_view strategy);
  std::string_view leftover_behind(const Observations& passes) const;
  std::string failed_rival(const TestRecord& record, const Observation& pass) const;
  void enter_bystander(TestRecord& record, const Observations& group);
  void add_attempt(TestRecord& record, const Observations& worst, std::string_view strategy);
  void blame_the_environment(const std::vector<TestRecord*>& failed_now);

  Observer& observer_;
  const InfrastructureSigns& signs_;
  const Confirmation& confirmation_;
  const LeftoverCheck& leftovers_;
  std::deque<TestRecord> records_;
  std::map<TestId, TestRecord*> by_id_;
};

}  // namespace flakecov
