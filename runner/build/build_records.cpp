#include "runner/build/build_records.h"

#include <algorithm>

namespace flakecov {
namespace {

// In an order that does not depend on the folder's.
template <class Record>
std::vector<Record> records_in(const fs::path& folder, std::string (*output_of)(const Record&)) {
  std::vector<Record> records;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    if (auto record = entry.path().has_extension() ? std::nullopt : load_record<Record>(entry)) {
      records.push_back(std::move(*record));
    }
  }
  std::ranges::sort(records, {}, output_of);
  return records;
}

}  // namespace

bool BuiltLink::is_shared() const { return std::ranges::count(flags, "-shared") > 0; }

BuildRecords::BuildRecords(const Session& session, const StateFolder& state, FileHashes& hashes)
    : session_(session), hashes_(hashes) {
  hashes.look_again();
  const FileHasher hash = [&](const fs::path& path) { return hashes.exact(path); };
  const auto first_output = [](const std::vector<UnitRecord>& units) {
    return units.empty() ? "" : units[0].unit.output;
  };
  for (auto& records : records_in<std::vector<UnitRecord>>(state.units(), first_output)) {
    for (UnitRecord& record : records) {
      BuiltUnit& built = units_.emplace_back(BuiltUnit{std::move(record)});
      if (!session.base.empty())
        built.change = change_of(built, find_base_unit(built.unit, session, state), session, hash);
      by_output_.emplace(built.unit.output, &built);
      by_file_name_.emplace(fs::path(built.unit.output).filename(), &built);
    }
  }
  for (LinkRecord& record : records_in<LinkRecord>(state.links(), [](const LinkRecord& link) { return link.output; })) {
    if (fs::exists(record.output)) linked_.insert(links_.emplace_back(BuiltLink{std::move(record)}).output);
  }
  for (BuiltLink& link : links_) trace(link);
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
  for (const LinkInput& input : link.inputs) {
    if (linked_.contains(input.path)) {
      link.others.push_back({input.path});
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

// The object has been copied, into an archive or elsewhere. Libtool may have put a prefix on its name.
bool BuildRecords::add_unit_like(BuiltLink& link, const std::string& name, const std::string& hash) {
  const std::string plain = name.starts_with("lt") ? name.substr(name.find('-') + 1) : name;
  for (const std::string& candidate : {name, plain}) {
    for (auto [at, end] = by_file_name_.equal_range(candidate); at != end; ++at) {
      BuiltUnit& unit = *at->second;
      if (is_intact(unit) && hashes_.exact(unit.unit.output) == hash) {
        link.units.push_back(&unit);
        return true;
      }
    }
  }
  return false;
}

void BuildRecords::trace_member(BuiltLink& link, const std::string& archive, const std::string& member) {
  const auto [members, is_new] = archives_.try_emplace(archive);
  if (is_new) members->second = archive_members(archive);
  const auto [first, end] = members->second.equal_range(member);
  // A thin archive holds only the paths of its members.
  const std::string beside = real_path(fs::path(archive).parent_path() / member);
  if (first == end && !add_units(link, beside, ""))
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
