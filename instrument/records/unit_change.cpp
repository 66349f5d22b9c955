#include "instrument/records/unit_change.h"

#include <algorithm>

#include "instrument/command/compiler_command.h"
#include "support/hash.h"
#include "support/installation.h"
#include "support/process.h"

namespace flakecov {
namespace {

// `cc` and `gcc` may be one program.
bool same_compiler(const std::string& base, const std::string& head) {
  const auto program = [](const std::string& name) { return real_path(find_program(name).value_or(name)); };
  return fs::path(base).filename() == fs::path(head).filename() ||
         (program(base) == program(head) && is_compiler_name(program(head).filename().native()));
}

bool same_codegen(const Unit& base, const Unit& head) {
  return base.codegen_flags == head.codegen_flags && base.language == head.language &&
         same_compiler(base.compiler, head.compiler);
}

// A source may be compiled for several targets.
std::optional<Unit> closest_unit(const Unit& unit, const std::vector<Unit>& candidates) {
  const auto likeness = [&](const Unit& other) {
    return std::tuple(other.output == unit.output, same_codegen(other, unit),
                      other.preprocessor_flags == unit.preprocessor_flags);
  };
  if (candidates.empty()) return std::nullopt;
  return *std::ranges::max_element(candidates, {}, likeness);
}

void add_changed_inputs(const Words& inputs, const Session& session, UnitChange& change) {
  for (const std::string& input : inputs) {
    if (const auto file = session.changed.find(input); file != session.changed.end()) {
      change.inputs[input] = file->second.base_hash;
    }
  }
}

// Routes by which a file matters to a unit whose known inputs do not list it.
void add_unlisted_inputs(const UnitRecord& record, const Session& session, UnitChange& change) {
  const Unit& unit = record.unit;
  const auto any_input = [&](const auto& test) { return std::ranges::any_of(unit.inputs, test); };
  const bool seeks = any_input([&](const std::string& input) { return session.seekers.contains(input); });
  for (const auto& [path, file] : session.changed) {
    const auto lies_below = [&path = path](const std::string& input) { return is_within(input, path); };
    const std::string ending = path.substr(path.rfind('/'));
    const auto is_namesake = [&](const std::string& input) { return input != unit.source && input.ends_with(ending); };
    // No build system notices that a new header hides the one that was used.
    const bool comes_or_goes = file.status != FileStatus::modified;
    const bool may_hide =
        comes_or_goes && (any_input(is_namesake) || std::ranges::any_of(record.system_inputs, is_namesake));
    const bool behind_link = file.symlink && any_input(lies_below);
    change.follows_changed_link |= behind_link;
    if (behind_link || may_hide || (seeks && comes_or_goes)) {
      change.inputs[path] = file.base_hash;
    }
  }
}

// The choice rests on the base's inputs, so that it is made before the compile, and alike on every machine.
bool needs_pass(const UnitRecord& record, const UnitChange& change, const Session& session) {
  if (session.granularity == Granularity::function || record.unit.kind != UnitKind::source ||
      record.has_unknown_launcher) {
    return false;
  }
  if (!change.base || !may_compare_machine_code(record.unit, change)) return true;
  if (change.codegen_differs || change.follows_changed_link) return false;
  const auto is_edited_for_few = [&](const std::string& input) {
    return change.inputs.contains(input) && (input == change.base->source || !session.widely_read.contains(input));
  };
  return session.granularity != Granularity::hybrid || std::ranges::any_of(change.base->inputs, is_edited_for_few);
}

}  // namespace

std::string hash_inputs(const Unit& unit, const FileHasher& hash) {
  std::string hashes;
  for (const std::string& input : unit.inputs) hashes += hash(input) + "\n";
  return hash_text(hashes);
}

bool may_compare_machine_code(const Unit& unit, const UnitChange& change) {
  return !defers_code_to_link(unit.codegen_flags) && (!change.base || !change.base->fingerprints.empty());
}

std::optional<Unit> find_base_unit(const Unit& unit, const Session& session, const StateFolder& state) {
  std::string source = unit.source;
  if (const auto file = session.changed.find(source);
      file != session.changed.end() && file->second.status == FileStatus::added) {
    if (file->second.renamed_from.empty()) return std::nullopt;
    source = file->second.renamed_from;
  }
  if (session.has_manifest) {
    return closest_unit(unit,
                        load_record<std::vector<Unit>>(state.base_units_of(source)).value_or(std::vector<Unit>{}));
  }
  Unit base = unit;
  base.source = source;
  base.inputs = {source};
  base.fingerprints.clear();
  return base;
}

UnitChange change_of(const UnitRecord& record, std::optional<Unit> base, const Session& session,
                     const FileHasher& hash) {
  const Unit& unit = record.unit;
  UnitChange change{.base = std::move(base)};
  if (session.base.empty()) return change;

  add_changed_inputs(unit.inputs, session, change);
  add_changed_inputs(record.command_files, session, change);
  add_unlisted_inputs(record, session, change);
  Words facts;
  if (change.base) {
    add_changed_inputs(change.base->inputs, session, change);
    for (const auto& [path, base_hash] : change.base->generated) {
      if (hash(path) != base_hash) change.inputs[path] = base_hash;
    }
    if (session.has_manifest) {
      // The build may have made a header that hides another.
      for (const std::string& input : unit.inputs) {
        if (is_within(input, session.build_dir) && !change.base->generated.contains(input)) change.inputs[input];
      }
    }
    change.preprocessor_differs = change.base->preprocessor_flags != unit.preprocessor_flags;
    change.codegen_differs =
        !same_codegen(*change.base, unit) || std::ranges::any_of(record.command_files, [&](const std::string& file) {
          return session.changed.contains(file);
        });
    if (change.preprocessor_differs) facts.push_back("preprocessor " + join(change.base->preprocessor_flags, " "));
    if (change.codegen_differs) facts.emplace_back("codegen");
  } else {
    facts.emplace_back("new");
  }
  for (const auto& [path, base_hash] : change.inputs) facts.push_back(path + " " + base_hash + " " + hash(path));
  if (facts.empty()) return change;

  append(facts, {session.base, name_of(session.granularity), std::string(version())});
  change.key = hash_text(join(facts, "\n"));
  change.needs_pass = needs_pass(record, change, session);
  return change;
}

}  // namespace flakecov
