// Turns executions into observations of tests, by the rules of docs/verdicts.md.
#pragma once

#include <deque>

#include "runner/judge/base_comparison.h"
#include "runner/judge/flow.h"
#include "runner/judge/observation.h"

namespace flakecov {

// The code of the one doubt that a retry can lift.
inline constexpr std::string_view stopped_early = "stopped-early";

class Observer {
 public:
  Observer(const Settings& settings, const BuiltProject& project, const Store& store, InputMap::IsTracked is_tracked);

  // Takes the executions of one round. What they ran and wrote is remembered for later rounds. The result stays valid.
  const std::vector<Observation>& observe(std::vector<Trial> trials);

  // The tests of the runner's through which a change could have reached this one.
  std::set<std::string> upstream(const Observation& observation) const { return flow_.upstream(observation.number); }

  // Of the first round.
  const Schedule& schedule() const { return schedule_; }
  bool isolates() const { return settings_.isolate; }
  const BaseView& base() const { return base_; }
  Catalog& catalog() { return catalog_; }
  const ModuleMap& modules() const { return modules_; }

 private:
  struct Round {
    std::vector<Trial> trials;
    std::vector<Scan> scans;
    std::vector<Observation> observations;
  };
  // Cases that --isolate ran, by the runner's test.
  using Isolated = std::map<std::string, std::set<std::string>>;

  Reach observe_trial(const Trial& trial, const Scan& scan, std::vector<Observation>& observations);
  Reach observe_cases(const Observation& whole, size_t process, BaseComparison& comparison,
                      std::vector<Observation>& observations);
  bool is_overruled(const Observation& test) const;
  ScheduledProcess as_scheduled(const FrameworkProcess& process);
  Reach sequence_change(const Observation& whole);
  Outcome outcome_of_case(const Observation& observation) const;
  Reach order_change(const Observation& observation, Predecessors predecessors, const Reach& reordering,
                     BaseComparison& comparison);
  Reach unstarted_programs(const Observation& whole);
  void observe_unstarted_cases(const Observation& whole, std::vector<Observation>& observations);
  void observe_unstarted_tests(Round& round);
  void add_what_other_tests_bring(std::vector<Observation>& observations);
  void record_schedule(const Round& round);

  const Settings& settings_;
  Catalog catalog_;
  Fingerprints fingerprints_;
  BaseView base_;
  InputMap inputs_;
  ModuleMap modules_;
  Scanner scanner_;
  Flow flow_;
  Schedule schedule_;
  std::deque<Round> rounds_;
  Isolated isolated_;
  std::map<const ScheduledProcess*, size_t> survivors_;  // how many of its leading cases --isolate ran
};

}  // namespace flakecov
