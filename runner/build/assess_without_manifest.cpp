#include <algorithm>

#include "instrument/command/flag_table.h"
#include "runner/build/assessment.h"
#include "runner/file_kinds.h"

namespace flakecov {
namespace {

Doubt lacking_manifest(const std::string& what) {
  return {"no-manifest", what + ", and the store does not say how the base was built",
          "Record a run at the base, and keep the store."};
}

std::optional<std::string> effect_on_build(const ChangedInput& input, const BuildFacts& facts,
                                           const BuildActivity& activity) {
  if (input.derived) return std::nullopt;
  if (activity.read.contains(input.path)) return "the build reads " + input.change.file + ", which has changed";
  const std::string_view language = language_of(input.path, false);
  const bool was_renamed = std::ranges::any_of(
      facts.session.changed, [&](const auto& file) { return file.second.renamed_from == input.path; });
  if (input.status == FileStatus::deleted && !language.empty() && !language.ends_with("-header") && !was_renamed) {
    return input.change.file + " was deleted";
  }
  if (input.compiled || !language.empty()) return std::nullopt;
  if (input.status != FileStatus::modified && activity.sought.contains(input.path)) {
    return "the build looks for " + input.change.file + ", which " + input.change.detail;
  }
  if (activity.incomplete && !is_document(input.path) && !contains(input.path, "/.github/"))
    return "the build may read " + input.change.file + ", which has changed";
  return std::nullopt;
}

}  // namespace

void assess_without_manifest(const BuildFacts& facts, const BuildActivity& activity, BuiltProject& project) {
  for (const ChangedInput& input : project.inputs) {
    if (const auto effect = effect_on_build(input, facts, activity))
      return project.doubts.push_back(lacking_manifest(*effect));
  }
  if (project.inputs.empty()) return;

  // A generator that ran a change may have written anything that the build made.
  const bool generator_changed =
      !std::ranges::includes(project.idle_slots, activity.hits) ||
      std::ranges::any_of(project.modules, [&](const Module& module) {
        const bool reaches_all =
            !module.doubts.empty() ||
            std::ranges::any_of(module.changes, [](const Change& change) { return change.kind != "test-order"; });
        return reaches_all && activity.programs.contains(module.path);
      });
  const Doubt generated = lacking_manifest("the build ran changed code, which may have made other files");
  const Doubt unseen = lacking_manifest("it uses code that was not compiled through flakecov-cc");
  const auto is_made = [&](const std::string& path) {
    const auto output = facts.head.outputs.find(path);
    return output != facts.head.outputs.end() && output->second.kind == OutputKind::file;
  };
  for (const auto& [path, output] : facts.head.outputs) {
    if (output.kind != OutputKind::file) continue;
    if (generator_changed) project.uncertain_inputs.try_emplace(path, generated);
    if (is_binary_product(path)) project.uncertain_inputs.try_emplace(path, unseen);
  }
  auto module = project.modules.begin();
  for (const BuiltLink& link : facts.records.links()) {
    for (const BuiltUnit* built : link.units) {
      if (generator_changed && std::ranges::any_of(built->unit.inputs, is_made)) module->doubts.push_back(generated);
    }
    for (const OtherInput& other : link.others) {
      const std::string file = other.file();
      if (facts.session.changed.contains(file)) {
        module->changes.push_back({facts.session.display_path(file), 0, "link", "has changed"});
      } else if (!other.hash.empty() &&
                 (is_made(file) || is_within(file, facts.session.build_dir) || file != other.path)) {
        module->doubts.push_back(unseen);
      }
    }
    ++module;
  }
}

}  // namespace flakecov
