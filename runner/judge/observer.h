// Turns executions into observations of tests, by the rules of docs/verdicts.md.
#pragma once

#include <deque>

#include "runner/judge/flow.h"
#include "runner/judge/order_changes.h"
#include "runner/judge/outside_servers.h"
#include "runner/judge/unstarted.h"

namespace flakecov {

class Observer {
 public:
  Observer(const Settings& settings, const BuiltProject& project, const Fingerprints& fingerprints,
           const BaseView& base, const Store& store, const Repository& repository);

  // Takes the executions of one round. What they ran and wrote is remembered for later rounds. The result stays valid.
  const std::vector<Observation>& observe(std::vector<Trial> trials);

  // By the number that its observations carry.
  const Trial& trial(size_t number) const { return *history_.nodes().at(number).trial; }
  const PathHistory& history() const { return history_; }
  const Flow& flow() const { return flow_; }
  OutsideServers& outside_servers() { return servers_; }

  // The changed files that were opened while no test ran.
  const std::set<std::string>& opened_outside() const { return opened_outside_; }
  // The trials through which a change could have reached this one.
  std::set<size_t> upstream(size_t number) const { return flow_.upstream(number); }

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

  Flow::Own observe_trial(const Trial& trial, const Scan& scan, std::vector<Observation>& observations);
  Reach observe_cases(const Observation& whole, size_t process, BaseComparison& comparison,
                      std::vector<Observation>& observations);
  bool is_overruled(const Observation& test) const;
  void observe_unstarted_tests(Round& round);
  void add_what_other_tests_bring(std::vector<Observation>& observations);
  ScheduledProcess as_scheduled(const FrameworkProcess& process);
  void record_schedule(const Round& round);
  void note_tests_that_ran_alone(const Round& round);

  const Settings& settings_;
  const BuiltProject& project_;
  Catalog catalog_;
  const Fingerprints& fingerprints_;
  const BaseView& base_;
  InputMap inputs_;
  ModuleMap modules_;
  Scanner scanner_;
  OrderChanges order_;
  PathHistory history_;
  Unstarted unstarted_;
  Flow flow_;
  OutsideServers servers_;
  Schedule schedule_;
  std::deque<Round> rounds_;
  std::map<std::string, Reach> taints_;  // by test
  std::set<std::string> opened_outside_;
};

}  // namespace flakecov
