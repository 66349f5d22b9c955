#include "runner/build/staleness.h"

#include <algorithm>

#include "instrument/command/flag_table.h"
#include "instrument/records/set_aside.h"
#include "runner/build/changed_symbols.h"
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

// The objects that the present change does not affect, and that may stay, count as plain ones from now on.
void forget_earlier_changes(BuildRecords& records, const Session& session, const StateFolder& state,
                            const KeptObjects& kept) {
  for (BuiltUnit& unit : records.units()) {
    if (unit.fits_change(session) || unit.change.affected() || fs::exists(state.link(unit.unit.output)) ||
        !kept.may_stay(unit)) {
      continue;
    }
    unit.findings = {};
    unit.change_key.clear();
    save_record(state.unit(unit.unit.output), std::vector<UnitRecord>{unit});
  }
}

}  // namespace

bool remove_stale_outputs(BuildRecords& records, const SymbolChanges& symbols, const Session& session,
                          const StateFolder& state, const KeptObjects& kept, bool before_build) {
  if (before_build) remove_unfinished_outputs(session, state);
  fs::remove_all(state.set_aside());
  forget_earlier_changes(records, session, state, kept);
  const std::set<const BuiltUnit*> in_the_way = kept.in_the_way(records, session);
  Ages ages(session);
  std::set<const BuiltUnit*> stale;
  for (const BuiltUnit& unit : records.units()) {
    const std::string& output = unit.unit.output;
    const bool exists = fs::exists(output);
    if (!exists && !unit.is_linked) {
      fs::remove(state.unit(output));
      continue;
    }
    const bool is_wanted = !session.compares_machine_code() && unit.unit.kind == UnitKind::source &&
                           overlooked_symbol(unit, symbols, records) != nullptr;
    if (is_wanted) write_file(state.wanted(output), "");
    const bool was_replaced = !records.is_linked_output(output) && !BuildRecords::is_intact(unit);
    const bool is_in_doubt = !unit.findings.doubts.empty();  // perhaps only through a full disk
    if (is_wanted && !before_build && !was_replaced && unit.fits_change(session) && !in_the_way.contains(&unit)) {
      set_object_aside(unit, state);
    }
    if (is_wanted || !unit.fits_change(session) || in_the_way.contains(&unit) ||
        (before_build && exists && (was_replaced || is_in_doubt || ages.is_older_than_inputs(unit)))) {
      stale.insert(&unit);
      remove_output(output);
      fs::remove(state.unit(output));
    }
  }
  if (session.compares_machine_code()) note_object_changes(records, session, state);
  bool must_build = !stale.empty();
  for (const BuiltLink& link : records.links()) {
    const bool has_its_probes =
        fits_change(link, session) && (!session.compares_machine_code() || !link.observed ||
                                       overlooked_changes(link, symbols, records, false).empty());
    if (!link.is_outdated && has_its_probes &&
        std::ranges::none_of(link.units, [&](auto* unit) { return stale.contains(unit); }))
      continue;
    remove_output(link.output);
    fs::remove(state.link(link.output));
    must_build = true;
  }
  return must_build;
}

}  // namespace flakecov
