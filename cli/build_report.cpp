#include "cli/build_report.h"

#include <fmt/core.h>

#include <array>

#include "analyzer/reports/digest.h"
#include "analyzer/reports/json_text.h"
#include "analyzer/reports/printable.h"
#include "cli/terminal/summary.h"

namespace flakecov {
namespace {

std::string shown_path(const fs::path& path, const Settings& settings) {
  return is_within(path, settings.root) ? path.lexically_relative(settings.root) : path;
}

std::string_view status_name(FileStatus status) {
  return std::array{"added", "modified", "deleted"}.at(static_cast<size_t>(status));
}

std::vector<Change> changes_of_module(const Module& module) {
  std::set<Change> changes(module.changes.begin(), module.changes.end());
  for (const TestBinding& binding : module.bindings) changes.insert(binding.change);
  return {changes.begin(), changes.end()};
}

void print_doubt(Terminal& terminal, const Doubt& doubt) {
  terminal.paragraph("  ", "Unknown: " + doubt.reason + ". " + doubt.remedy, Tone::warning);
}

// Every changed source changes an object and an archive too, which tells nobody anything.
std::vector<ChangedInput> telling_inputs(const BuiltProject& project) {
  std::vector<ChangedInput> inputs = project.inputs;
  std::erase_if(inputs, [](const ChangedInput& input) { return input.derived; });
  return inputs;
}

void print_changed_files(Terminal& terminal, const BuiltProject& project, const Settings& settings) {
  const std::vector<ChangedInput> inputs = telling_inputs(project);
  terminal.heading(inputs.empty() ? "No file changed." : counted(inputs.size(), "changed file") + ":");
  for (const ChangedInput& input : inputs) {
    terminal.line({fmt::format("  {:10}", status_name(input.status)), {shown_path(input.path, settings), Tone::place}});
  }
}

void print_probes(Terminal& terminal, const BuiltProject& project, const Settings& settings) {
  std::map<Change, std::set<std::pair<std::string, int>>> places;
  std::set<std::pair<std::string, int>> all_places;
  for (const Probe& probe : project.probes) {
    all_places.insert(*places[probe.change].emplace(shown_path(probe.file, settings), probe.line).first);
  }
  terminal.heading(places.empty() ? "No probes."
                                  : counted(places.size(), "change") + " in code, probed on " +
                                        counted(all_places.size(), "line") + ":");
  for (const auto& [change, lines] : places) {
    print_changes(terminal, "  ", {change}, project.diffs, 1, 4);
    for (const auto& [file, line] : lines) {
      if (file != change.file || line != change.line)
        terminal.line({{fmt::format("    probe at {}:{}", file, line), Tone::faint}});
    }
  }
}

}  // namespace

void print_build(Terminal& terminal, const BuiltProject& project, const Settings& settings) {
  terminal.line({base_sentence(project.base, project.base_distance)});
  for (const std::string& note : project.notes) terminal.paragraph("", note);
  if (project.base.empty())
    return terminal.line({"Record one with `flakecov run` on a clean commit, or pass --base REV."});

  print_changed_files(terminal, project, settings);
  print_probes(terminal, project, settings);
  for (const Module& module : project.modules) {
    const std::vector<Change> changes = changes_of_module(module);
    if (changes.empty() && module.doubts.empty()) continue;
    terminal.heading("With no probe, for tests that load " + shown_path(module.path, settings) + ":");
    print_changes(terminal, "  ", changes, {}, changes.size(), 0);
    for (const Doubt& doubt : module.doubts) print_doubt(terminal, doubt);
  }
  for (const auto& [path, doubt] : project.uncertain_inputs) {
    terminal.heading("For tests that read " + shown_path(path, settings) + ":");
    print_doubt(terminal, doubt);
  }
  if (!project.doubts.empty()) terminal.heading("For every test:");
  for (const Doubt& doubt : project.doubts) print_doubt(terminal, doubt);
}

std::string build_as_json(const BuiltProject& project, const Settings& settings) {
  Json files = Json::array();
  Json probes = Json::array();
  Json modules = Json::array();
  for (const ChangedInput& input : telling_inputs(project)) {
    files.push_back({{"file", shown_path(input.path, settings)},
                     {"status", status_name(input.status)},
                     {"compiled", input.compiled}});
  }
  for (const Probe& probe : project.probes) {
    probes.push_back({{"file", shown_path(probe.file, settings)}, {"line", probe.line}, {"change", probe.change}});
  }
  for (const Module& module : project.modules) {
    modules.push_back({{"path", shown_path(module.path, settings)},
                       {"changes", changes_of_module(module)},
                       {"doubts", module.doubts}});
  }
  return json_text({{"commit", project.commit},
                    {"dirty", project.dirty},
                    {"configuration", project.configuration},
                    {"base", text_or_null(project.base)},
                    {"base_distance", project.base_distance < 0 ? Json() : Json(project.base_distance)},
                    {"build_seconds", project.seconds},
                    {"files", files},
                    {"probes", probes},
                    {"modules", modules},
                    {"uncertain_inputs", project.uncertain_inputs},
                    {"doubts", project.doubts},
                    {"notes", project.notes}});
}

}  // namespace flakecov
