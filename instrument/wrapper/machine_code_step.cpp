#include "instrument/wrapper/machine_code_step.h"

#include <algorithm>
#include <fstream>

#include "instrument/records/object_change.h"
#include "instrument/wrapper/compiler_run.h"
#include "instrument/wrapper/edited_inputs.h"
#include "instrument/wrapper/inputs.h"
#include "instrument/wrapper/link_trace.h"
#include "support/hash.h"
#include "support/paths.h"

namespace flakecov {
namespace {

// The objects of a command that compiles and links, for as long as it runs. They have the names that GCC gives them
// under -save-temps, so that coverage notes and split debug information come out as usual.
class PassingObjects {
 public:
  PassingObjects() = default;
  PassingObjects(const PassingObjects&) = delete;
  PassingObjects& operator=(const PassingObjects&) = delete;
  ~PassingObjects() {
    std::error_code ignored;
    for (const auto& [source, object] : by_source_) fs::remove(object, ignored);
  }

  const std::string& add(const Unit& unit) {
    std::string stem = unit.output + "-" + fs::path(unit.source).stem().string();
    while (fs::exists(stem + ".o")) stem += "_";
    return by_source_[unit.source] = stem + ".o";
  }

  const std::map<std::string, std::string>& by_source() const { return by_source_; }
  bool holds(const std::string& path) const {
    return std::ranges::any_of(by_source_, [&](const auto& entry) { return entry.second == path; });
  }

 private:
  std::map<std::string, std::string> by_source_;
};

int compile(const CompilerCommand& whole, const fs::path& object, const Session& session, const StateFolder& state,
            UnitRecord& record) {
  const CompilerCommand command = whole.compile_of(record.unit, object);
  InputFinder finder(command, session, state);
  const std::vector<UnitRecord> records{record};
  if (const int status = CompilerRun(command, session, state, records, finder.environment()).compile_into_sections()) {
    return status;
  }
  finder.find(record);
  take_fingerprints(record, object, state);
  const auto base = session.base.empty() ? std::nullopt : find_base_unit(record.unit, session, state);
  const UnitChange change = change_of(record, base, session, hash_file);
  record.change_key = change.key;
  if (const auto differing = object_change_of(record, change, session)) {
    save_record(state.object_changes() / differing->name(), *differing);
  }
  return 0;
}

// The files that the link names, or that -l may find among the project's.
std::set<std::string> likely_inputs(const CompilerCommand& command) {
  std::set<std::string> files;
  for (const LinkInput& input : describe_link(command).inputs) files.insert(input.path);
  for (const Argument& input : command.arguments()) {
    if (input.role != Role::link_input) continue;
    if (input.flag.empty()) files.insert(real_path(input.value));
    for (const Argument& folder : command.arguments()) {
      if (input.flag != "-l" || folder.flag != "-L") continue;
      const fs::path archive = fs::path(folder.value) / ("lib" + input.value + ".a");
      if (fs::exists(archive)) files.insert(real_path(archive));
    }
  }
  return files;
}

std::set<std::string> traced_inputs(const LinkRecord& link) {
  std::set<std::string> files;
  for (const LinkInput& input : link.inputs) {
    files.insert(input.path);
    std::string magic;
    if (input.members.empty() || !std::getline(std::ifstream(input.path), magic) || magic != "!<thin>") continue;
    for (const std::string& member : input.members) files.insert(thin_member_path(input.path, member));
  }
  return files;
}

std::string text_of_scripts(const CompilerCommand& command) {
  std::string text;
  std::string previous;
  for (const std::string& flag : describe_link(command).flags) {
    for (const std::string_view option : {"-T", "--script="}) {
      if (flag.starts_with(option)) text += try_read_file(flag.substr(option.size())).value_or("");
    }
    if (previous == "-T" || previous == "--script") text += try_read_file(flag).value_or("");
    previous = flag;
  }
  return text;
}

int link_with_probes(const CompilerCommand& command, const Session& session, const StateFolder& state,
                     const std::vector<UnitRecord>& records, LinkRecord& link) {
  const auto editable = [&](std::set<std::string> files) {
    std::erase_if(files, [&](const std::string& file) {
      return file.starts_with("/usr/") ? !session.is_ours(file) : contains(file_name(file), ".so");
    });
    return files;
  };
  const std::string script = text_of_scripts(command);
  CompilerRun compiler(command, session, state, records, {});
  std::set<std::string> files = editable(likely_inputs(command));
  // Which files a link reads is known for sure only afterwards.
  for (bool is_first = true;; is_first = false) {
    const EditedInputs edited(files, script, session, state);
    if (const int status = compiler.link_with(edited.objects(), edited.environment(), !is_first)) return status;
    link = compiler.link();
    std::set<std::string> traced = editable(traced_inputs(link));
    if (!is_first || !edited.depends_on_files() || std::ranges::includes(files, traced)) {
      edited.describe(link);
      return 0;
    }
    files.merge(traced);
  }
}

}  // namespace

int run_machine_code_step(const CompilerCommand& command, const Session& session, const StateFolder& state,
                          std::vector<UnitRecord>& records, LinkRecord& link) {
  PassingObjects objects;
  int status = 0;
  for (UnitRecord& record : records) {
    const bool is_linked = command.links() && record.unit.kind != UnitKind::precompiled_header;
    status = std::max(
        status, compile(command, is_linked ? objects.add(record.unit) : record.unit.output, session, state, record));
  }
  if (status != 0 || !command.links() || pending_interrupt() != 0) return status;
  status = link_with_probes(command.link_of(objects.by_source()), session, state, records, link);
  std::erase_if(link.inputs, [&](const LinkInput& input) { return objects.holds(input.path); });
  return status;
}

}  // namespace flakecov
