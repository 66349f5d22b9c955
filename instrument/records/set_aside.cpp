#include "instrument/records/set_aside.h"

#include <algorithm>

#include "support/hash.h"

namespace flakecov {
namespace {

fs::path kept_file(const Unit& unit, const StateFolder& state, const char* extension) {
  return state.set_aside() / (hash_text(unit.output) + extension);
}

auto command_of(const Unit& unit) {
  return std::tie(unit.source, unit.compiler, unit.preprocessor_flags, unit.codegen_flags);
}

}  // namespace

void set_object_aside(const UnitRecord& record, const StateFolder& state) {
  if (record.insertions_hash.empty()) return;
  save_record(kept_file(record.unit, state, ".record"), record);
  std::error_code on_another_disk;
  fs::rename(record.unit.output, kept_file(record.unit, state, ".o"), on_another_disk);
}

bool take_object_back(const Unit& unit, const std::string& insertions_hash, const std::optional<fs::path>& depfile,
                      const StateFolder& state) {
  const auto earlier = load_record<UnitRecord>(kept_file(unit, state, ".record"));
  const fs::path object = kept_file(unit, state, ".o");
  if (!earlier || !fs::exists(object) || earlier->insertions_hash != insertions_hash ||
      command_of(earlier->unit) != command_of(unit) || (depfile && earlier->depfile.empty())) {
    return false;
  }
  // The build may have generated an input anew.
  const auto is_older = [built = fs::last_write_time(object)](const std::string& input) {
    return fs::exists(input) && fs::last_write_time(input) <= built;
  };
  if (!std::ranges::all_of(earlier->unit.inputs, is_older)) return false;
  if (depfile) write_file(*depfile, earlier->depfile);
  fs::rename(object, unit.output);
  fs::last_write_time(unit.output, fs::file_time_type::clock::now());
  return true;
}

}  // namespace flakecov
