// What the store knows of the base: its results, and how its tests were defined and ordered.
#pragma once

#include <algorithm>

#include "analyzer/verdict.h"
#include "runner/build/built_project.h"
#include "runner/judge/schedule.h"

namespace flakecov {

// Stands for the sequence of cases that ran earlier in a process.
struct Predecessors {
  size_t hash = 0;

  void append(const std::string& name) { hash = std::hash<std::string>()(std::to_string(hash) + name); }
  bool operator==(const Predecessors&) const = default;
};

class BaseView {
 public:
  // Where a test stood in one of the base's runs.
  struct Place {
    const Schedule* schedule;
    const std::string* runner_test;
    const ScheduledTest* scheduled;
    const ScheduledProcess* process;  // null for a test of the runner's
    Predecessors predecessors;
    size_t position = 0;
  };

  BaseView(const BuiltProject& project, const Store& store, const Fingerprints& fingerprints);
  BaseView(const BaseView&) = delete;
  BaseView& operator=(const BaseView&) = delete;

  bool has_base() const { return has_base_; }
  bool has_outside_servers() const { return std::ranges::any_of(schedules_, &Schedule::has_outside_servers); }
  bool is_trusted() const { return is_trusted_; }
  AtBase standing(const TestId& test) const;
  const std::map<TestId, BaseResult>& results() const { return baseline_.tests; }
  const std::vector<Place>& places(const TestId& test) const;
  bool ran_alone(const std::string& test) const {
    const auto& all = places({"", test});
    return !all.empty() && all.back().scheduled->ran_alone;
  }

  std::set<std::string> writers(const std::string& file_fingerprint) const;
  std::set<std::string> states_found(const std::string& file_fingerprint, const std::string& test) const;

  // Whether this run selects at least the tests that the base's runs did.
  bool is_covered() const { return is_covered_; }

 private:
  void index(const Schedule& schedule);

  bool has_base_;
  bool is_trusted_;
  Baseline baseline_;
  std::vector<Schedule> schedules_;
  std::map<TestId, std::vector<Place>> places_;
  std::set<TestId> passed_over_;
  bool covers_this_run_ = false;
  bool is_covered_ = true;
};

}  // namespace flakecov
