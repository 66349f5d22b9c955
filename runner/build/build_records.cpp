#include "runner/build/build_records.h"

#include <algorithm>
#include <utility>

#include "instrument/records/load_facts.h"
#include "instrument/records/section_hashes.h"
#include "support/hash.h"
#include "support/paths.h"

namespace flakecov {
namespace {

void for_each_record(const fs::path& folder, const std::function<void(const std::string& bytes)>& visit) {
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    if (const auto bytes = entry.path().has_extension() ? std::nullopt : try_read_file(entry)) visit(*bytes);
  }
}

// Times cannot tell, since a file that is moved back into place keeps its own, and a header may come to hide another.
bool is_current(const BuiltUnit& built, const Session& session, const FileHasher& hash) {
  if (built.inputs_hash.empty()) return false;  // an earlier release has built it
  if (!built.change.affected() && built.changed_inputs.empty()) return true;
  const auto is_as_then = [&](const auto& input) { return hash(input.first) == input.second; };
  const auto was_seen = [&](const auto& input) {
    return built.changed_inputs.contains(input.first) || std::ranges::binary_search(built.unit.inputs, input.first);
  };
  return built.inputs_hash == hash_inputs(built.unit, hash) && std::ranges::all_of(built.changed_inputs, is_as_then) &&
         (built.change_id == session.change_id || std::ranges::all_of(built.change.inputs, was_seen));
}

}  // namespace

bool BuiltLink::is_shared() const { return std::ranges::count(flags, "-shared") > 0; }

BuildRecords::BuildRecords(const Session& session, const StateFolder& state, FileHashes& hashes)
    : session_(session), state_(state), hashes_(hashes) {
  reload();
}

void BuildRecords::reload() {
  hashes_.look_again();
  links_.clear();
  by_output_.clear();
  by_file_name_.clear();
  linked_.clear();
  archives_.clear();
  symbol_tables_.clear();

  reload_units();
  const FileHasher hash = [&](const fs::path& path) { return hashes_.exact(path); };
  for (BuiltUnit& built : units_) {
    built.change = change_of(built, std::move(built.change.base), session_, hash);
    built.is_current = is_current(built, session_, hash);
    built.is_linked = false;
    by_output_.emplace(built.unit.output, &built);
    by_file_name_.emplace(file_name(built.unit.output), &built);
  }
  for_each_record(state_.links(), [&](const std::string& bytes) {
    auto record = decode<LinkRecord>(bytes);
    if (record && fs::exists(record->output)) linked_.insert(links_.emplace_back(BuiltLink{std::move(*record)}).output);
  });
  std::ranges::sort(links_, {}, &BuiltLink::output);
  for (BuiltLink& link : links_) trace(link);
}

// Decoding is most of the cost, and a build leaves most records as they were.
void BuildRecords::reload_units() {
  std::unordered_map<std::string, std::vector<BuiltUnit>> earlier;
  for (BuiltUnit& built : std::exchange(units_, {})) earlier[built.origin].push_back(std::move(built));
  std::map<std::string, std::vector<BuiltUnit>> in_order;
  for_each_record(state_.units(), [&](const std::string& bytes) {
    const std::string origin = hash_text(bytes) + session_.change_id;
    auto known = earlier.extract(origin);
    std::vector<BuiltUnit> units = known ? std::move(known.mapped()) : decode_units(bytes, origin);
    if (!units.empty()) in_order[units.front().unit.output].swap(units);
  });
  for (auto& [output, units] : in_order) std::ranges::move(units, std::back_inserter(units_));
}

std::vector<BuiltUnit> BuildRecords::decode_units(const std::string& bytes, const std::string& origin) const {
  std::vector<BuiltUnit> units;
  for (UnitRecord& record : decode<std::vector<UnitRecord>>(bytes).value_or(std::vector<UnitRecord>{})) {
    BuiltUnit& built = units.emplace_back(BuiltUnit{std::move(record)});
    built.origin = origin;
    if (!session_.base.empty()) built.change.base = find_base_unit(built.unit, session_, state_);
  }
  return units;
}

bool BuildRecords::add_units(BuiltLink& link, const std::string& object, const std::string& stamp) {
  const size_t before = link.units.size();
  for (auto [at, end] = by_output_.equal_range(object); at != end; ++at) {
    if (stamp.empty() || at->second->stamp == stamp) link.units.push_back(at->second);
  }
  return link.units.size() > before;
}

void BuildRecords::trace(BuiltLink& link) {
  add_units(link, link.output, "");
  if (!link.stamp.empty() && file_stamp(link.output) != link.stamp) {
    link.edits = describe_edits(link.sections, section_hashes(link.output));
  }
  for (const LinkInput& input : link.inputs) {
    if (linked_.contains(input.path)) {
      link.others.push_back({input.path});
      link.misses_library_change |= !input.undefined_symbols.empty() && file_stamp(input.path) != input.stamp &&
                                    input.undefined_symbols != hash_undefined_symbols(input.path);
      continue;
    }
    // Make deletes intermediate objects. A system library may change without a new link.
    const bool is_ours = session_.is_ours(input.path);
    const std::string stamp = file_stamp(input.path);
    link.is_outdated |= (is_ours || by_output_.contains(input.path)) && !stamp.empty() && stamp != input.stamp;
    if (add_units(link, input.path, input.stamp)) continue;
    if (input.members.empty() && input.path.ends_with(".a") && is_binary_product(input.path)) continue;  // gave nothing
    if (is_ours && !input.members.empty()) {
      for (const std::string& member : input.members) trace_member(link, input.path, member);
    } else if (!add_copied_unit(link, input.path)) {
      const std::string hash = is_ours ? hashes_.portable(input.path) : hashes_.exact(input.path);
      link.others.push_back({input.path, hash.empty() ? input.stamp : hash});
    }
  }
  for (BuiltUnit* unit : link.units) unit->is_linked = true;
}

bool BuildRecords::add_copied_unit(BuiltLink& link, const std::string& path) {
  return path.ends_with(".o") && add_unit_like(link, fs::path(path).filename(), hashes_.exact(path));
}

bool BuildRecords::add_unit_like(BuiltLink& link, const std::string& name, const std::string& hash) const {
  BuiltUnit* unit = unit_like(name, hash);
  if (unit != nullptr) link.units.push_back(unit);
  return unit != nullptr;
}

// Libtool may have put a prefix on its name.
BuiltUnit* BuildRecords::unit_like(const std::string& name, const std::string& hash) const {
  const std::string plain = name.starts_with("lt") ? name.substr(name.find('-') + 1) : name;
  for (const std::string& candidate : {name, plain}) {
    for (auto [at, end] = by_file_name_.equal_range(candidate); at != end; ++at) {
      if (is_intact(*at->second) && hashes_.exact(at->second->unit.output) == hash) return at->second;
    }
  }
  return nullptr;
}

const std::multimap<std::string, std::string>& BuildRecords::members_of(const std::string& archive) const {
  const auto [members, is_new] = archives_.try_emplace(archive);
  if (is_new) members->second = archive_members(archive);
  return members->second;
}

void BuildRecords::trace_member(BuiltLink& link, const std::string& archive, const std::string& member) {
  const auto [first, end] = members_of(archive).equal_range(member);
  if (first == end && !add_units(link, thin_member_path(archive, member), ""))
    link.others.push_back({archive + "(" + member + ")", hashes_.exact(archive)});
  for (auto namesake = first; namesake != end; ++namesake) {
    if (!add_unit_like(link, member, namesake->second))
      link.others.push_back({archive + "(" + member + ")", namesake->second});
  }
}

const SymbolTable& BuildRecords::symbols_of(const std::string& path) const {
  return symbol_tables_.try_emplace(path, path).first->second;
}

}  // namespace flakecov
