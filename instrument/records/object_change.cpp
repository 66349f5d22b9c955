#include "instrument/records/object_change.h"

#include <algorithm>

#include "instrument/command/flag_table.h"
#include "support/hash.h"

namespace flakecov {
namespace {

Change cause_of(const UnitRecord& record, const UnitChange& change, const Session& session) {
  const Unit& unit = record.unit;
  const std::string source = session.display_path(unit.source);
  if (record.findings.compared) return {source, 0, "function", "", true};
  if (change.codegen_differs) return {source, 0, "flags", "it is compiled with other flags"};
  // A changed module shows in no list of its importers' inputs. Else the cause is no part of the repository.
  if (!change.affected()) return {source, 0, "function", "", unit.kind != UnitKind::modular};
  const bool is_through_header = change.inputs.size() == 1 && !change.preprocessor_differs && change.base;
  return {is_through_header ? session.display_path(change.inputs.begin()->first) : source, 0, "function"};
}

}  // namespace

std::string ObjectChange::name() const { return object_identity + "-" + hash_text(encode(*this)); }

std::optional<FormerObject> ObjectChange::former_object(const StateFolder& state) const {
  FormerObject former{std::nullopt, cause, base_is_exact, findings.compared ? &findings : nullptr, may_inline};
  if (!is_comparable) return former;
  former.fingerprints = base_fingerprints.empty() ? FingerprintTable() : load_fingerprints(base_fingerprints, state);
  return former.fingerprints ? std::optional(std::move(former)) : std::nullopt;
}

std::string size_prefix(size_t object_size) { return std::to_string(object_size) + "-"; }

std::string identity_of_object(std::string_view bytes) { return size_prefix(bytes.size()) + hash_text(bytes); }

void take_fingerprints(UnitRecord& record, std::string_view object, const StateFolder& state) {
  try {
    const std::string table = FingerprintTable::encode(MachineCode(read_object(object)));
    record.unit.fingerprints = hash_text(table);
    record.object_identity = identity_of_object(object);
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
  const Findings& findings = record.findings;
  if (session.base.empty() || unit.fingerprints.empty() || (findings.compared && record.needs_no_entry_probes))
    return std::nullopt;
  const Unit base = change.base.value_or(Unit{});
  const bool differs_by_inexactness =
      !(base.is_exact && unit.is_exact) && !change.affected() && unit.kind != UnitKind::modular;
  const bool is_comparable =
      has_both_fingerprints(unit, change) && base.fingerprints != unit.fingerprints && !differs_by_inexactness;
  if (!is_comparable &&
      std::ranges::all_of(findings.exported, [](const auto& news) { return news.second.only_exists; }))
    return std::nullopt;
  return ObjectChange{
      .object_identity = record.object_identity,
      .output = unit.output,
      .source = unit.source,
      .is_comparable = is_comparable,
      .base_fingerprints = base.fingerprints,
      .base_is_exact = base.is_exact,
      .cause = cause_of(record, change, session),
      .findings = {.exported = findings.exported, .compared = findings.compared, .explanations = findings.explanations},
      .may_inline = optimises(unit.codegen_flags)};
}

}  // namespace flakecov
