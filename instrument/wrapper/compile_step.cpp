// Whether a change affects a unit depends on its inputs, which are known for sure only after compiling. So they are
// first taken from the base or the previous build; a wrong guess costs a second compile and never a probe.
#include "instrument/wrapper/compile_step.h"

#include <algorithm>

#include "instrument/records/object_change.h"
#include "instrument/wrapper/compilation.h"
#include "instrument/wrapper/inputs.h"
#include "support/hash.h"

namespace flakecov {
namespace {

class CompileStep {
 public:
  CompileStep(const CompilerCommand& command, const Session& session, const StateFolder& state, UnitRecord& record)
      : command_(command),
        session_(session),
        state_(state),
        record_(record),
        compiled_(command.units([](const auto&...) { return false; }).front()),
        base_(session.base.empty() ? std::nullopt : find_base_unit(record.unit, session, state)),
        finder_(command, session, state) {}

  int run() {
    record_.command_files = command_files(command_, record_.unit, session_);
    record_.has_unknown_launcher = command_.has_unknown_launcher();
    record_.directory = fs::current_path();
    record_.arguments = join(command_.arguments_for(record_.unit), std::string_view("\0", 1));
    guess_inputs();
    compare();
    Compilation compilation(command_, compiled_, finder_.environment());
    if (const int status = compilation.run(probing_)) return status;

    finder_.find(record_);
    const std::set<Insertion> planned = probing_.insertions;
    compare();
    if (const int status = probing_.insertions != planned ? compilation.run(probing_) : 0) return status;
    if (const auto& error = compilation.rejection()) {
      probing_ = in_doubt(
          {"probes-rejected", session_.display_path(record_.unit.source) + " does not compile with probes: " + *error,
           "Name the real compiler, not a script that hides a cache; otherwise this is a fault in flakecov."});
    }
    describe_object();
    return 0;
  }

 private:
  static PassResult in_doubt(const Doubt& doubt) { return {{.doubts = {doubt}}}; }

  void guess_inputs() {
    if (!record_.unit.inputs.empty()) return;
    record_.unit.inputs = {record_.unit.source};
    const auto is_header = [](const auto& file) { return language_of(file.first, false).ends_with("-header"); };
    if (!session_.has_manifest && std::ranges::any_of(session_.changed, is_header)) finder_.scan(record_);
  }

  void compare() {
    change_ = change_of(record_, base_, session_, hash_file);
    if (!change_.needs_pass) {
      probing_ = {};
      return;
    }
    const PassRequest request = request_for(record_.unit, change_, session_, state_);
    if (const std::string question = encode(request); std::exchange(asked_, question) == question) return;
    probing_ = !command_.hides_precompiled_header()
                   ? run_pass(request)
                   : in_doubt({"unparsed-unit",
                               session_.display_path(record_.unit.source) +
                                   " starts with a header that it names only in precompiled form",
                               "Name the header with -include as well as with -include-pch."});
    if (!probing_.findings.doubts.empty() && request.has_floor) probing_ = {{.doubts = probing_.findings.doubts}};
  }

  void describe_object() {
    const std::string bytes =
        record_.unit.kind == UnitKind::precompiled_header ? "" : try_read_file(compiled_.output).value_or("");
    take_fingerprints(record_, bytes, state_);
    const SplitSections split{!command_.has_flag("-ffunction-sections"), !command_.has_flag("-fdata-sections")};
    if (!record_.object_identity.empty() && (split.code || split.data))
      save_record(state_.split_objects() / record_.object_identity, split);
    record_.unit.is_exact = probing_.insertions.empty();
    record_.inputs_hash = hash_inputs(record_.unit, hash_file);
    for (const auto& [path, base_hash] : change_.inputs) record_.changed_inputs[path] = hash_file(path);
    record_.pass_key = change_.pass_key();
    record_.findings = std::move(probing_.findings);
    // Machine code takes over where Clang has given up.
    if (has_both_fingerprints(record_.unit, change_)) record_.findings.doubts.clear();

    const auto differing = object_change_of(record_, change_, session_);
    if (!differing) return;
    // Most edits leave the link nothing to do, which it is spared finding out.
    if (const auto former = record_.findings.compared ? differing->former_object(state_) : std::nullopt) {
      record_.needs_no_entry_probes = plan_entry_probes({{bytes, {*former}}}, {}, {}).front().empty();
    }
    if (!record_.needs_no_entry_probes) save_record(state_.object_changes() / differing->name(), *differing);
  }

  const CompilerCommand& command_;
  const Session& session_;
  const StateFolder& state_;
  UnitRecord& record_;
  const Unit compiled_;  // its output is an object, also where the record's is a program
  const std::optional<Unit> base_;
  InputFinder finder_;
  UnitChange change_;
  std::string asked_;
  PassResult probing_;
};

}  // namespace

int run_compile_step(const CompilerCommand& command, const Session& session, const StateFolder& state,
                     UnitRecord& record) {
  return CompileStep(command, session, state, record).run();
}

}  // namespace flakecov
