#include "runner/build/staleness.h"

#include <algorithm>

#include "instrument/command/flag_table.h"
#include "runner/build/entry_probed_links.h"
#include "runner/build/libtool.h"
#include "runner/build/mentions.h"

namespace flakecov {
namespace {

void remove_output(const fs::path& output) {
  if (fs::exists(output) && !is_binary_product(output)) return;  // something else has taken its name
  for (const fs::path& file : with_libtool_files(output)) fs::remove(file);
}

void remove_unfinished_outputs(const Session& session, const StateFolder& state) {
  std::error_code missing;
  for (const fs::directory_entry& note : fs::directory_iterator(state.unfinished(), missing)) {
    for (const std::string& output : load_record<Words>(note).value_or(Words{})) {
      if (!session.is_ours(output) || !fs::is_regular_file(output)) continue;
      for (const fs::path& file : with_libtool_files(output)) fs::remove(file);
    }
  }
  fs::remove_all(state.unfinished());
}

std::set<std::string> changed_data_files(const Session& session) {
  std::set<std::string> files;
  for (const auto& [path, file] : session.changed) {
    if (language_of(path, false).empty()) files.insert(path);
  }
  return files;
}

class Ages {
 public:
  explicit Ages(const Session& session) : embedded_(changed_data_files(session)) {}

  bool is_older_than_inputs(const UnitRecord& record) {
    const fs::file_time_type built = time_of(record.unit.output);
    const auto is_newer = [&](const std::string& input) { return time_of(input) > built; };
    return std::ranges::any_of(record.unit.inputs, is_newer) || std::ranges::any_of(record.command_files, is_newer) ||
           std::ranges::any_of(embedded_.embedded_in(record.unit), is_newer);
  }

 private:
  fs::file_time_type time_of(const std::string& path) {
    const auto [entry, is_new] = times_.try_emplace(path);
    std::error_code missing;
    if (is_new) entry->second = fs::last_write_time(path, missing);
    return entry->second;
  }

  EmbeddedFiles embedded_;
  std::unordered_map<std::string, fs::file_time_type> times_;
};

// The objects that Clang need not see for the present change, and that may stay, count as plain ones from now on.
void forget_earlier_changes(BuildRecords& records, const StateFolder& state, const KeptObjects& kept) {
  for (BuiltUnit& unit : records.units()) {
    if (unit.pass_key.empty() || unit.change.needs_pass || !unit.is_current || !kept.may_stay(unit) ||
        fs::exists(state.link(unit.unit.output))) {
      continue;
    }
    unit.findings = {};
    unit.pass_key.clear();
    save_record(state.unit(unit.unit.output), std::vector<UnitRecord>{unit});
  }
}

}  // namespace

bool remove_stale_outputs(BuildRecords& records, const SymbolChanges& symbols, const Session& session,
                          const StateFolder& state, const KeptObjects& kept, bool before_build) {
  if (before_build) remove_unfinished_outputs(session, state);
  forget_earlier_changes(records, state, kept);
  const std::set<const BuiltUnit*> in_the_way = kept.in_the_way(records);
  Ages ages(session);
  std::set<const BuiltUnit*> stale;
  for (const BuiltUnit& unit : records.units()) {
    const std::string& output = unit.unit.output;
    const bool exists = fs::exists(output);
    if (!exists && !unit.is_linked) {
      fs::remove(state.unit(output));
      continue;
    }
    const bool was_replaced = !records.is_linked_output(output) && !BuildRecords::is_intact(unit);
    // Clang may have given up only through a full disk.
    const bool is_in_doubt = !unit.findings.doubts.empty() || (!unit.pass_key.empty() && !unit.findings.compared);
    if (!unit.fits_change() || in_the_way.contains(&unit) ||
        (before_build && exists && (was_replaced || is_in_doubt || ages.is_older_than_inputs(unit)))) {
      stale.insert(&unit);
      remove_output(output);
      fs::remove(state.unit(output));
    }
  }
  note_object_changes(records, session, state);
  bool must_build = !stale.empty();
  for (const BuiltLink& link : records.links()) {
    const bool has_its_probes =
        fits_change(link, session) && (!link.observed || !overlooked_changes(link, symbols, records).can_be_probed);
    if (!link.is_outdated && !link.misses_library_change && has_its_probes &&
        std::ranges::none_of(link.units, [&](auto* unit) { return stale.contains(unit); }))
      continue;
    remove_output(link.output);
    fs::remove(state.link(link.output));
    must_build = true;
  }
  return must_build;
}

}  // namespace flakecov
