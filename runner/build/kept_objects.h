// Once a change has become the base, its objects are right but for their probes. Compiling them again only to take
// those out would double the cost of going from commit to commit. So they stay, and their probes are idle: their slots
// are given to no other probe, and a hit on one means nothing.
#pragma once

#include "runner/build/build_records.h"

namespace flakecov {

struct ProbedObject {
  std::string stamp;
  std::set<uint32_t> slots;
};
FLAKECOV_RECORD(ProbedObject, stamp, slots)

class KeptObjects {
 public:
  explicit KeptObjects(StateFolder state);

  // For a new base. Keeps the slots that have been given out from being given out again, unless they are too many.
  void retire_slots();

  // Whether an object that was built for another change has few probes, all of which are known.
  bool may_stay(const BuiltUnit& unit) const;

  // The units with idle probes whose slots are, or may come to be, those of the present change.
  std::set<const BuiltUnit*> in_the_way(const BuildRecords& records) const;

  // The slots that only idle probes use.
  std::set<uint32_t> idle_slots(const BuildRecords& records) const;

  // Call after each build.
  void remember(const BuildRecords& records);

 private:
  const ProbedObject* find(const BuiltUnit& unit) const;
  const std::set<uint32_t>& idle_slots_of(const BuiltUnit& unit) const;
  fs::path record() const { return state_.path() / "changed-objects"; }

  const StateFolder state_;
  std::map<std::string, ProbedObject> objects_;  // by path
};

// How many slots the wrapper has given out.
size_t slots_given(const StateFolder& state);

}  // namespace flakecov
