#include <sys/stat.h>

#include <algorithm>

#include "diffcov/line_diff.h"
#include "instrument/command/flag_table.h"
#include "runner/build/assessment.h"

namespace flakecov {
namespace {

const char* what_happened(FileStatus status) {
  return status == FileStatus::added ? "was added" : status == FileStatus::deleted ? "was deleted" : "was edited";
}

std::optional<std::string> patch_of(const std::string& path, const SessionFile& file, const BuildFacts& facts) {
  constexpr uintmax_t largest_file = 1 << 20;
  const auto text_of = [&](const fs::path& source) -> std::optional<std::string> {
    std::error_code missing;
    if (fs::file_size(source, missing) > largest_file && !missing) return std::nullopt;
    std::string text = try_read_file(source).value_or("");
    return contains(text, std::string_view("\0", 1)) ? std::nullopt : std::optional(std::move(text));
  };
  const auto renamed = facts.session.changed.find(file.renamed_from);
  const auto base = text_of(facts.state.base_contents() /
                            (renamed != facts.session.changed.end() ? renamed->second : file).base_hash);
  const auto head = text_of(path);
  if (!base || !head || file.symlink) return std::nullopt;
  return unified_diff(*base, *head);
}

// The manifest does not say which system headers each unit read, but the edits do.
bool includes_differ(const BuildFacts& facts, const std::vector<FileDiff>& diffs) {
  const auto reads_other_files = [](const BuiltUnit& built) {
    return built.change.affected() && (!built.change.base || built.change.base->inputs != built.unit.inputs);
  };
  const auto edits_include = [](const FileDiff& diff) {
    return std::ranges::any_of(split(diff.patch, '\n'), [](const std::string& line) {
      return starts_with_any(line, {"+", "-"}) && trim(line.substr(1)).starts_with('#') && contains(line, "include");
    });
  };
  return (facts.base != nullptr && std::ranges::any_of(facts.records.units(), reads_other_files)) ||
         std::ranges::any_of(diffs, edits_include);
}

// How an output differs from the base's; empty if it does not.
std::string difference(const BuildOutput& now, const BuildOutput& then, const BuildFacts& facts) {
  if (!facts.base->is_whole() && now.kind != OutputKind::file) return "";
  if (now.contents != then.contents || (then.mode != 0 && (now.mode & S_IFMT) != (then.mode & S_IFMT))) {
    return "is not tracked, and differs from the base's";
  }
  const bool mode_differs = then.mode != 0 && ((now.mode ^ then.mode) & ~(facts.head.umask ^ facts.base->umask)) != 0;
  return mode_differs ? "is not tracked, and has another mode than at the base" : "";
}

void compare_outputs(const BuildFacts& facts, const std::set<std::string>& compiled, BuiltProject& project) {
  const Manifest& base = *facts.base;
  const auto add = [&](const std::string& path, OutputKind kind, FileStatus status, const std::string& detail) {
    if (detail.empty() || facts.session.changed.contains(path)) return;
    const bool is_tools = kind == OutputKind::object || kind == OutputKind::build_file;
    const bool is_new_program = kind == OutputKind::program && status == FileStatus::added;
    project.inputs.push_back(
        {.path = path,
         .status = status,
         .compiled = is_tools || is_new_program || compiled.contains(path),
         .change = {facts.session.display_path(path), 0, "file", detail, kind == OutputKind::build_file},
         .derived = is_tools || kind == OutputKind::program,
         .is_output = true});
  };
  std::set<std::string> old_programs;
  for (const auto& [path, then] : base.outputs) {
    if (then.kind == OutputKind::program && without_version(path) != path) old_programs.insert(without_version(path));
    if (facts.head.outputs.contains(path)) continue;
    if (then.kind == OutputKind::edited) {
      if (facts.hashes.portable(path) != then.contents)
        add(path, then.kind, FileStatus::modified, "was altered while the base was built");
    } else if (std::error_code missing; !fs::exists(fs::symlink_status(path, missing))) {
      add(path, then.kind, FileStatus::deleted, "is not tracked, and only the base had it");
    }
  }
  for (const auto& [path, now] : facts.head.outputs) {
    const auto old = base.outputs.find(path);
    const auto later = base.later_outputs.find(path);
    if (old != base.outputs.end()) {
      add(path, now.kind, FileStatus::modified, difference(now, old->second, facts));
    } else if (later != base.later_outputs.end()) {
      add(path, now.kind, FileStatus::modified, difference(now, later->second, facts));
    } else if ((base.is_whole() || now.kind == OutputKind::file) && !old_programs.contains(without_version(path))) {
      add(path, now.kind, FileStatus::added, "is not tracked, and the base had no such file");
    }
  }
}

}  // namespace

void assess_files(const BuildFacts& facts, BuiltProject& project) {
  const Session& session = facts.session;
  project.inputs.clear();
  project.diffs.clear();
  if (session.base.empty()) return;
  std::set<std::string> compiled;
  for (const Manifest* manifest : {&facts.head, facts.base}) {
    if (manifest == nullptr) continue;
    for (const Unit& unit : manifest->units) compiled.insert(unit.inputs.begin(), unit.inputs.end());
  }
  const auto add = [&](const std::string& path, FileStatus status, const std::string& detail, bool is_compiled) {
    project.inputs.push_back({path, status, is_compiled, {session.display_path(path), 0, "file", detail}});
  };

  // Enough to explain any verdict, and a bound on what a run adds to the store.
  size_t room_for_diffs = size_t{4} << 20;
  for (const auto& [path, file] : session.changed) {
    add(path, file.status, what_happened(file.status), compiled.contains(path));
    // A data file may be one that holds secrets, and is not tracked yet.
    const bool is_code = compiled.contains(path) || !language_of(path, false).empty();
    const auto patch = is_code ? patch_of(path, file, facts) : std::nullopt;
    if (!patch || patch->empty() || patch->size() > room_for_diffs) continue;
    room_for_diffs -= patch->size();
    project.diffs.push_back({session.display_path(path), *patch});
  }

  project.includes_differ = includes_differ(facts, project.diffs);
  if (facts.base != nullptr) compare_outputs(facts, compiled, project);
}

void assess_objects(const BuildFacts& facts, BuiltProject& project) {
  std::map<std::string, std::string> sources;  // by the object's name
  const auto add = [&](const std::string& path, const std::string& source) {
    project.inputs.push_back({path,
                              FileStatus::modified,
                              true,
                              {source, 0, "file", "is compiled into " + facts.session.display_path(path)},
                              true,
                              true});
  };
  for (const BuiltUnit& built : facts.records.units()) {
    if (!(built.holds_change() || built.change.affected()) || fs::exists(facts.state.link(built.unit.output))) continue;
    add(built.unit.output,
        sources[fs::path(built.unit.output).filename()] = facts.session.display_path(built.unit.source));
  }
  for (const auto& [archive, output] : facts.head.outputs) {
    if (sources.empty() || output.kind != OutputKind::object || !archive.ends_with(".a")) continue;
    const auto& members = facts.records.members_of(archive);
    const auto held = std::ranges::find_if(
        sources, [&](const auto& source) { return members.empty() || members.contains(source.first); });
    if (held != sources.end()) add(archive, held->second);
  }
}

}  // namespace flakecov
