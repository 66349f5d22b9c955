// Whether cases ran in another order, or in other company, than at the base. Either is a weak change.
#pragma once

#include "runner/judge/base_comparison.h"
#include "runner/judge/observation.h"

namespace flakecov {

class OrderChanges {
 public:
  OrderChanges(bool isolates, const BaseView& base, ModuleMap& modules, Catalog& catalog)
      : isolates_(isolates), base_(base), modules_(modules), catalog_(catalog) {}

  // Call it for every trial of a round before asking about any.
  void note(const Trial& trial);

  // Call it for the first round, whose trials are in the runner's order.
  void note_sequence(const std::vector<Trial>& trials);

  // Whether a test of the runner's has changed places with another.
  Reach position_change(const std::string& test) const;

  // For a test of the runner's.
  Reach sequence_change(const Observation& whole);
  // For a case. Where the base's order is not known, what the build found (`reordering`) has to do.
  Reach order_change(const Observation& observation, Predecessors predecessors, const Reach& reordering,
                     BaseComparison& comparison);

 private:
  bool isolates_;
  const BaseView& base_;
  ModuleMap& modules_;
  Catalog& catalog_;
  std::map<std::string, std::string> overtaken_;           // a test, and one with which it changed places
  std::map<std::string, std::set<std::string>> isolated_;  // the cases that --isolate ran, by the runner's test
  std::map<const ScheduledProcess*, size_t> survivors_;    // how many of its leading cases --isolate ran
};

}  // namespace flakecov
