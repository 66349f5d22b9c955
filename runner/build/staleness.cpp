#include "runner/build/staleness.h"

#include <algorithm>

namespace flakecov {
namespace {

const fs::file_time_type long_ago = std::chrono::file_clock::from_sys(std::chrono::sys_seconds(std::chrono::days(1)));

// Make knows only the files that Libtool writes beside the real ones.
std::vector<fs::path> with_libtool_files(const fs::path& output) {
  const bool is_hidden = output.parent_path().filename() == ".libs";
  const fs::path folder = is_hidden ? output.parent_path().parent_path() : output.parent_path();
  const std::string name = output.filename();
  if (output.extension() == ".o") return {output, folder / (output.stem().string() + ".lo")};
  if (!is_hidden) return {output};
  const size_t suffix = std::min(name.find(".so"), name.rfind(".a"));
  return {output, folder / (suffix == std::string::npos ? name : name.substr(0, suffix) + ".la")};
}

void remove_output(const fs::path& output) {
  if (fs::exists(output) && !is_binary_product(output)) return;  // something else has taken its name
  for (const fs::path& file : with_libtool_files(output)) fs::remove(file);
}

bool is_news_to(const SymbolChange& news, const SymbolChanges& known, const std::string& name) {
  const auto old = known.find(name);
  return old == known.end() || (news.sites.empty() && !old->second.sites.empty()) ||
         (!news.change.weak && old->second.change.weak);
}

class Ages {
 public:
  bool is_older_than_inputs(const Unit& unit) {
    const fs::file_time_type built = time_of(unit.output);
    return std::ranges::any_of(unit.inputs, [&](const std::string& input) { return time_of(input) > built; });
  }

 private:
  fs::file_time_type time_of(const std::string& path) {
    const auto [entry, is_new] = times_.try_emplace(path);
    std::error_code missing;
    if (is_new) entry->second = fs::last_write_time(path, missing);
    return entry->second;
  }

  std::unordered_map<std::string, fs::file_time_type> times_;
};

}  // namespace

bool fits_change(const BuiltUnit& unit, const Session& session) {
  return unit.change_key == unit.change.key && (unit.findings.applied.empty() || unit.change_id == session.change_id);
}

SymbolChanges changed_symbols(const BuildRecords& records, const Session& session, SymbolChanges from_links) {
  SymbolChanges symbols = std::move(from_links);
  for (const BuiltUnit& unit : records.units()) {
    // A unit that is not linked yet may be when the test command runs.
    if (!fits_change(unit, session) || !(unit.is_linked || BuildRecords::is_intact(unit))) continue;
    for (const auto& [name, news] : unit.findings.exported) {
      // A copy that was inlined away cannot be the one that the linker keeps.
      if (news.mergeable && news.sites.empty() && !records.symbols_of(unit.unit.output).defines(name)) continue;
      const auto tests_for_it = [&, &name = name](const BuiltUnit& other) {
        return records.symbols_of(other.unit.output).needs_weakly(name);
      };
      if (news.only_exists && std::ranges::none_of(records.units(), tests_for_it)) continue;
      if (is_news_to(news, symbols, name)) symbols[name] = news;
    }
  }
  // A symbol of a library or a plug-in may also be looked up by name.
  for (const BuiltLink& link : records.links()) {
    if (!link.is_shared() && !contains(join(link.flags, " "), "dynamic")) continue;
    for (const BuiltUnit* unit : link.units) {
      for (const auto& [name, news] : unit->findings.exported) {
        if (news.mergeable || !fits_change(*unit, session)) continue;
        for (const char* lookup : {"dlsym", "dlvsym"}) {
          if (is_news_to(news, symbols, lookup)) symbols[lookup] = news;
        }
      }
    }
  }
  return symbols;
}

const SymbolChange* overlooked_symbol(const BuiltUnit& unit, const SymbolChanges& symbols,
                                      const BuildRecords& records) {
  const Findings& findings = unit.findings;
  if (unit.unit.kind == UnitKind::precompiled_header || !findings.doubts.empty()) return nullptr;
  for (const auto& [name, news] : symbols) {
    if (!is_news_to(news, findings.applied, name) || !is_news_to(news, findings.exported, name)) continue;
    const bool uses = !news.sites.empty() ? records.symbols_of(unit.unit.output).defines(name)
                      : findings.compared ? findings.relies_on.contains(std::hash<std::string>()(name))
                                          : records.symbols_of(unit.unit.output).mentions(name);
    // An object that Make has deleted cannot be asked.
    if (uses || (!findings.compared && unit.is_linked && !fs::exists(unit.unit.output))) return &news;
  }
  return nullptr;
}

bool remove_stale_outputs(BuildRecords& records, const SymbolChanges& symbols, const Session& session,
                          const StateFolder& state, bool before_build) {
  Ages ages;
  std::set<const BuiltUnit*> stale;
  for (BuiltUnit& unit : records.units()) {
    const std::string& output = unit.unit.output;
    const bool exists = fs::exists(output);
    const bool is_program = fs::exists(state.link(output));
    if (!exists && !unit.is_linked) {
      fs::remove(state.unit(output));
      continue;
    }
    // An object with no probes is the plain one, whatever it was compared with.
    if (!fits_change(unit, session) && !unit.change.affected() && unit.findings.probes.empty() && !is_program) {
      unit.findings = {};
      unit.change_key.clear();
      save_record(state.unit(output), std::vector<UnitRecord>{unit});
    }
    const bool is_wanted = unit.unit.kind == UnitKind::source && overlooked_symbol(unit, symbols, records) != nullptr;
    if (is_wanted) write_file(state.wanted(output), "");
    const bool was_replaced = !is_program && !BuildRecords::is_intact(unit);
    if (is_wanted || !fits_change(unit, session) ||
        (before_build && exists && (was_replaced || ages.is_older_than_inputs(unit.unit)))) {
      stale.insert(&unit);
      remove_output(output);
      fs::remove(state.unit(output));
    }
  }
  bool must_build = !stale.empty();
  for (const BuiltLink& link : records.links()) {
    if (!link.is_outdated && std::ranges::none_of(link.units, [&](auto* unit) { return stale.contains(unit); }))
      continue;
    remove_output(link.output);
    fs::remove(state.link(link.output));
    must_build = true;
  }
  return must_build;
}

Backdating::Backdating(const std::set<std::string>& files, const BuildRecords& records) {
  for (const std::string& file : files) {
    // An archive is rebuilt when its members are.
    if (records.is_output(file) || file.ends_with(".a") || fs::is_symlink(file) || !is_binary_product(file)) continue;
    for (const fs::path& path : with_libtool_files(file)) {
      std::error_code failure;
      const fs::file_time_type time = fs::last_write_time(path, failure);
      if (!failure && time != long_ago) fs::last_write_time(path, long_ago, failure);
      if (!failure) true_times_.try_emplace(path, time);
    }
  }
}

Backdating::~Backdating() {
  for (const auto& [path, time] : true_times_) {
    std::error_code ignored;
    if (fs::last_write_time(path, ignored) == long_ago) fs::last_write_time(path, time, ignored);
  }
}

}  // namespace flakecov
