#include "instrument/wrapper/inputs.h"

#include <unistd.h>

#include "instrument/command/depfile.h"
#include "instrument/wrapper/probed_text.h"

namespace flakecov {
namespace {

constexpr const char* gcc_depfile_variable = "SUNPRO_DEPENDENCIES";

bool is_cache_masquerade(const std::string& compiler) {
  const auto found = find_program(compiler);
  return !found || !is_compiler_name(real_path(*found).filename().native());
}

}  // namespace

Words command_files(const CompilerCommand& command, const Unit& unit, const Session& session) {
  Words candidates;
  bool is_program = true;
  for (const std::string& word : command.words()) {
    if (word.starts_with('@')) candidates.push_back(word.substr(1));
    if (is_program) candidates.push_back(word);
    is_program = is_program && word != command.compiler();
  }
  for (const std::string& flag : unit.codegen_flags) {
    if (const std::string value = flag.substr(flag.rfind('=') + 1); !value.starts_with('-'))
      candidates.push_back(value);
  }
  Words files;
  for (const std::string& candidate : candidates) {
    std::error_code missing;
    if (!fs::is_regular_file(candidate, missing)) continue;
    // The build folder's are written anew for each compile.
    const fs::path file = real_path(fs::absolute(candidate));
    const bool is_built = session.build_dir != session.root && is_within(file, session.build_dir);
    if (session.is_ours(file) && !is_built) files.push_back(file);
  }
  return files;
}

InputFinder::InputFinder(const CompilerCommand& command, const Session& session, const StateFolder& state)
    : command_(command), session_(session), state_(state) {
  // GCC writes a depfile when the environment asks. A cache would then miss, and a space would end the name.
  if (!command.has_flag("-M") && !command.has_launcher() && command.source_count() == 1 &&
      !contains(state.path().native(), " ") && environment_value("DEPENDENCIES_OUTPUT").empty() &&
      environment_value(gcc_depfile_variable).empty() && !is_cache_masquerade(command.compiler())) {
    side_depfile_ = state.path() / ("depfile-" + std::to_string(getpid()));
    fs::remove(side_depfile_);
  }
}

InputFinder::~InputFinder() {
  std::error_code ignored;
  if (!side_depfile_.empty()) fs::remove(side_depfile_, ignored);
}

Environment InputFinder::environment() const {
  return side_depfile_.empty() ? Environment{} : Environment{{gcc_depfile_variable, side_depfile_}};
}

std::optional<Words> InputFinder::listed_inputs(const Unit& unit) const {
  if (unit.language == "assembler") return Words{};
  const bool is_whole = !command_.depfile_omits_system_headers() && command_.source_count() == 1;
  const auto depfile = is_whole ? command_.depfile(unit) : std::nullopt;
  const auto text = try_read_file(depfile.value_or(side_depfile_));
  if (!text) return std::nullopt;
  return depfile_inputs(depfile_without(*text, prelude_name));
}

// GCC's depfile leaves out what came from a precompiled header, so that is taken from the header's own record.
std::optional<Words> InputFinder::precompiled_inputs(const Unit& unit) const {
  if (unit.kind != UnitKind::source) return Words{};
  bool may_use_one = fs::exists(state_.precompiled());
  for (const Argument& argument : command_.arguments()) {
    if (argument.flag != "-include" && argument.flag != "-include-pch") continue;
    may_use_one |= fs::exists(argument.value + ".gch");
    for (const char* suffix : {"", ".gch", ".pch"}) {
      const auto records = load_record<std::vector<UnitRecord>>(state_.unit(real_path(argument.value + suffix)));
      if (!records || records->empty()) continue;
      Words inputs = records->front().unit.inputs;
      append(inputs, records->front().system_inputs);
      return inputs;
    }
  }
  return may_use_one ? std::nullopt : std::optional(Words{});
}

void InputFinder::find(UnitRecord& record) {
  auto listed = listed_inputs(record.unit);
  const auto precompiled = precompiled_inputs(record.unit);
  if (!listed || !precompiled) return scan(record);
  append(*listed, *precompiled);
  assign(record, *listed);
}

void InputFinder::scan(UnitRecord& record) {
  if (!scanned_.contains(record.unit.source)) {
    const TemporaryFolder folder;
    const fs::path depfile = folder.path() / "inputs.d";
    Words words{command_.compiler(), "-M", "-w", "-MF", depfile};
    append(words, without_precompiled_header);
    append(words, command_.arguments_for(record.unit));
    if (!run_process({words}).ok()) return record.unit.inputs.clear();
    scanned_[record.unit.source] = depfile_inputs(try_read_file(depfile).value_or(""));
  }
  assign(record, scanned_[record.unit.source]);
}

void InputFinder::assign(UnitRecord& record, const Words& paths) const {
  const bool lives_among_system_files = session_.root.starts_with("/usr/") || session_.build_dir.starts_with("/usr/");
  const fs::path directory = fs::current_path();
  std::map<fs::path, fs::path> real_folders;
  std::set<std::string> ours{record.unit.source};
  std::set<std::string> system;
  const auto add = [&](const std::string& path) {
    if (!lives_among_system_files &&
        (path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") || path.starts_with("/usr/bin/../lib/"))) {
      system.insert(path);
      return;
    }
    const fs::path spelled = directory / path;
    auto [folder, is_new] = real_folders.try_emplace(spelled.parent_path());
    if (is_new) folder->second = real_path(folder->first);
    const fs::path entry = folder->second / spelled.filename();
    const fs::path real = fs::is_symlink(entry) ? real_path(entry) : entry;
    (session_.is_ours(real) ? ours : system).insert(real);
    // The links on the way are inputs too.
    for (const fs::path& alias : {entry, spelled.lexically_normal()}) {
      if (alias != real && session_.is_ours(alias) && fs::exists(alias)) ours.insert(alias);
    }
  };
  add(record.unit.source);
  for (const std::string& path : paths) {
    if (!path.ends_with(".gch") && !path.ends_with(".pch") && path != "/dev/null") add(path);
  }
  record.unit.inputs.assign(ours.begin(), ours.end());
  record.system_inputs.assign(system.begin(), system.end());
}

}  // namespace flakecov
