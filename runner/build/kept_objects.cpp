#include "runner/build/kept_objects.h"

#include <algorithm>

namespace flakecov {
namespace {

// Idle probes cost a little test time: each where it runs, and each slot at the end of every case.
constexpr size_t most_idle_probes_in_a_unit = 100;
constexpr size_t most_retired_slots = 2048;

std::set<uint32_t> live_slots(const BuildRecords& records) {
  std::set<uint32_t> slots;
  for (const BuiltUnit& unit : records.units()) {
    if (!unit.fits_change()) continue;
    for (const Probe& probe : unit.findings.probes) slots.insert(probe.slot);
  }
  for (const BuiltLink& link : records.links()) {
    for (const Probe& probe : link.findings.probes) slots.insert(probe.slot);
  }
  return slots;
}

}  // namespace

size_t slots_given(const StateFolder& state) {
  return std::ranges::count(try_read_file(state.slots()).value_or(""), '\n');
}

KeptObjects::KeptObjects(StateFolder state)
    : state_(std::move(state)), objects_(load_record<decltype(objects_)>(record()).value_or(decltype(objects_){})) {}

void KeptObjects::retire_slots() {
  size_t count = 0;
  for (const auto& [path, object] : objects_) {
    if (!object.slots.empty()) count = std::max<size_t>(count, *object.slots.rbegin() + 1);
  }
  std::string owners;
  for (size_t slot = 0; slot < count && count <= most_retired_slots; ++slot) {
    owners += "retired " + std::to_string(slot) + "\n";
  }
  write_file(state_.slots(), owners);
}

const ProbedObject* KeptObjects::find(const BuiltUnit& unit) const {
  const auto found = objects_.find(unit.unit.output);
  return found != objects_.end() && found->second.stamp == unit.stamp ? &found->second : nullptr;
}

const std::set<uint32_t>& KeptObjects::idle_slots_of(const BuiltUnit& unit) const {
  static const std::set<uint32_t> none;
  const ProbedObject* object = unit.findings.probes.empty() ? find(unit) : nullptr;
  return object != nullptr ? object->slots : none;
}

bool KeptObjects::may_stay(const BuiltUnit& unit) const {
  return unit.unit.is_exact || (find(unit) != nullptr && unit.findings.probes.size() <= most_idle_probes_in_a_unit);
}

std::set<const BuiltUnit*> KeptObjects::in_the_way(const BuildRecords& records) const {
  const std::set<uint32_t> live = live_slots(records);
  const size_t given = slots_given(state_);
  const auto is_needed = [&](uint32_t slot) { return slot >= given || live.contains(slot); };
  std::set<const BuiltUnit*> units;
  for (const BuiltUnit& unit : records.units()) {
    if (std::ranges::any_of(idle_slots_of(unit), is_needed)) units.insert(&unit);
  }
  return units;
}

std::set<uint32_t> KeptObjects::idle_slots(const BuildRecords& records) const {
  std::set<uint32_t> slots;
  for (const BuiltUnit& unit : records.units()) slots.insert(idle_slots_of(unit).begin(), idle_slots_of(unit).end());
  for (const uint32_t slot : live_slots(records)) slots.erase(slot);
  return slots;
}

void KeptObjects::remember(const BuildRecords& records) {
  decltype(objects_) objects;
  for (const BuiltUnit& unit : records.units()) {
    ProbedObject object{.stamp = unit.stamp, .slots = idle_slots_of(unit)};
    if (!unit.fits_change()) continue;
    for (const Probe& probe : unit.findings.probes) object.slots.insert(probe.slot);
    if (!object.slots.empty()) objects[unit.unit.output] = std::move(object);
  }
  objects_ = std::move(objects);
  save_record(record(), objects_);
}

}  // namespace flakecov
