#include "instrument/records/object_change.h"

#include "support/hash.h"

namespace flakecov {
namespace {

Change cause_of(const Unit& unit, const UnitChange& change, const Session& session) {
  const std::string source = session.display_path(unit.source);
  if (change.codegen_differs) return {source, 0, "flags", "it is compiled with other flags"};
  // A changed module shows in no list of its importers' inputs. Else the cause is no part of the repository.
  if (!change.affected()) return {source, 0, "function", "", unit.kind != UnitKind::modular};
  const bool is_through_header = change.inputs.size() == 1 && !change.preprocessor_differs && change.base;
  return {is_through_header ? session.display_path(change.inputs.begin()->first) : source, 0, "function"};
}

}  // namespace

std::string ObjectChange::name() const { return object_identity + "-" + hash_text(encode(*this)); }

std::string size_prefix(size_t object_size) { return std::to_string(object_size) + "-"; }

std::string identity_of_object(std::string_view bytes) { return size_prefix(bytes.size()) + hash_text(bytes); }

void take_fingerprints(UnitRecord& record, const fs::path& object, const StateFolder& state) {
  const std::string bytes = try_read_file(object).value_or("");
  try {
    const std::string table = FingerprintTable::encode(MachineCode(read_object(bytes)));
    record.unit.fingerprints = hash_text(table);
    record.object_identity = identity_of_object(bytes);
    write_file(state.fingerprints() / record.unit.fingerprints, table);
  } catch (const UnusableObject&) {
    record.unit.fingerprints.clear();
  }
}

std::optional<FingerprintTable> load_fingerprints(const std::string& key, const StateFolder& state) {
  const auto bytes = key.empty() ? std::nullopt : try_read_file(state.fingerprints() / key);
  return bytes && hash_text(*bytes) == key ? FingerprintTable::decode(*bytes) : std::nullopt;
}

bool has_both_fingerprints(const Unit& unit, const UnitChange& change) {
  return !unit.fingerprints.empty() && (!change.base || !change.base->fingerprints.empty());
}

std::optional<ObjectChange> object_change_of(const UnitRecord& record, const UnitChange& change,
                                             const Session& session) {
  const Unit& unit = record.unit;
  if (session.base.empty() || !has_both_fingerprints(unit, change)) return std::nullopt;
  const Unit base = change.base.value_or(Unit{});
  const bool differs_by_its_place = base.built_elsewhere && !change.affected() && unit.kind != UnitKind::modular;
  if (base.fingerprints == unit.fingerprints || differs_by_its_place) return std::nullopt;
  return ObjectChange{record.object_identity, base.fingerprints, cause_of(unit, change, session)};
}

}  // namespace flakecov
