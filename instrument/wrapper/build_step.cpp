// Which units a change affects depends on their inputs, which are known for sure only after compiling. So the inputs
// are first guessed, from the base or the previous build; a wrong guess costs a second compile and never a probe.
#include "instrument/wrapper/build_step.h"

#include <algorithm>
#include <cstdio>

#include "instrument/command/module_scan.h"
#include "instrument/records/load_facts.h"
#include "instrument/records/section_hashes.h"
#include "instrument/records/set_aside.h"
#include "instrument/records/unit_change.h"
#include "instrument/wrapper/compiler_run.h"
#include "instrument/wrapper/inputs.h"
#include "instrument/wrapper/machine_code_step.h"
#include "support/hash.h"

namespace flakecov {
namespace {

class BuildStep {
 public:
  BuildStep(const CompilerCommand& command, const StateFolder& state, Session session)
      : command_(command), state_(state), session_(std::move(session)), finder_(command, session_, state) {
    for (Unit& unit : command.units(scan_for_modules)) {
      bases_.push_back(session_.base.empty() ? std::nullopt : find_base_unit(unit, session_, state_));
      records_.push_back({.unit = std::move(unit), .change_id = session_.change_id});
    }
  }

  int run() {
    guess_inputs();
    forget_records();
    const fs::path note = note_outputs();
    const int status = session_.compares_machine_code() ? build_for_entry_probes() : build();
    if (pending_interrupt() == 0) fs::remove(note);
    return status;
  }

 private:
  int build_for_entry_probes() {
    LinkRecord link;
    const int status = run_machine_code_step(command_, session_, state_, records_, link);
    if (status == 0 && pending_interrupt() == 0) save(std::nullopt, std::move(link));
    return status;
  }

  int build() {
    compare_affected_units(false);
    CompilerRun compiler(command_, session_, state_, records_, finder_.environment());
    int status = reuses_object() ? 0 : compiler.run(probing_);
    if (status != 0) return status;

    for (UnitRecord& record : records_) finder_.find(record);
    const size_t planned = probing_.insertions.size();
    compare_affected_units(mentions_changed_symbol());
    if (probing_.insertions.size() > planned) status = compiler.run_again(probing_);
    if (status == 0 && pending_interrupt() == 0) save(compiler.doubt(), compiler.link());
    return status;
  }

  bool may_be_set_aside() const {
    return records_.size() == 1 && !command_.links() && records_.front().findings.compared &&
           records_.front().findings.doubts.empty();
  }

  std::string hash_insertions() const { return hash_text(encode(probing_.insertions)); }

  bool reuses_object() {
    return may_be_set_aside() &&
           take_object_back(records_.front().unit, hash_insertions(), command_.depfile(records_.front().unit), state_);
  }

  bool a_header_may_have_changed() const {
    return std::ranges::any_of(session_.changed,
                               [](const auto& file) { return language_of(file.first, false).ends_with("-header"); });
  }

  void guess_inputs() {
    for (UnitRecord& record : records_) {
      record.unit.inputs = {record.unit.source};
      if (session_.base.empty() || session_.has_manifest) continue;
      const auto previous = load_record<std::vector<UnitRecord>>(state_.unit(record.unit.output));
      if (previous && previous->size() == 1 && records_.size() == 1) {
        append(record.unit.inputs, previous->front().unit.inputs);
      } else if (a_header_may_have_changed()) {
        finder_.scan(record);
      }
    }
  }

  // An interrupted step must not leave an old record beside a new output.
  void forget_records() const {
    if (command_.links()) fs::remove(state_.link(command_.link_output()));
    for (const UnitRecord& record : records_) fs::remove(state_.unit(record.unit.output));
  }

  // After a kill or a full disk the note stays, and the next build makes these outputs again. Make would keep one that
  // is cut short or has no record.
  fs::path note_outputs() const {
    Words outputs;
    for (const UnitRecord& record : records_) outputs.push_back(record.unit.output);
    if (command_.links()) outputs.push_back(command_.link_output());
    fs::path note = state_.unfinished() / hash_text(join(outputs, "\n"));
    save_record(note, outputs);
    return note;
  }

  // Saves a round of the build, and serves the programs that a test command builds after the last round.
  bool mentions_changed_symbol() const {
    const auto symbols = records_.empty() ? std::nullopt : load_record<SymbolChanges>(state_.symbols());
    if (!symbols) return false;
    const std::string object = try_read_file(records_.front().unit.output).value_or("");
    return std::ranges::any_of(*symbols, [&](const auto& symbol) { return contains(object, symbol.first + '\0'); });
  }

  void compare_affected_units(bool uses_changed_symbol) {
    if (session_.base.empty()) return;
    for (size_t i = 0; i < records_.size(); ++i) {
      UnitRecord& record = records_[i];
      const UnitChange change = change_of(record, bases_[i], session_, hash_file);
      record.change_key = change.key;
      if (record.unit.kind != UnitKind::source) continue;
      PassRequest request = request_for(record.unit, change);
      request.must_parse = uses_changed_symbol || fs::exists(state_.wanted(record.unit.output));
      if (!change.affected() && !request.must_parse) continue;
      const std::string question = encode(std::pair(request.changed_inputs, request.everything_differs));
      const bool took_shortcut = !record.findings.compared && record.findings.doubts.empty();
      if (std::exchange(asked_[i], question) == question && !(request.must_parse && took_shortcut)) continue;

      PassResult result = command_.hides_precompiled_header() ? doubt_precompiled(record.unit) : run_pass(request);
      record.findings = std::move(result.findings);
      probing_.insertions.merge(result.insertions);
      probing_.reshapes_statements |= result.reshapes_statements;
    }
  }

  PassResult doubt_precompiled(const Unit& unit) const {
    return {{.doubts = {
                 {"unparsed-unit",
                  session_.display_path(unit.source) + " starts with a header that it names only in precompiled form",
                  "Name the header with -include as well as with -include-pch."}}}};
  }

  PassRequest request_for(const Unit& unit, const UnitChange& change) const {
    PassRequest request{.state = state_.path(), .base = change.base, .head = unit};
    for (const auto& [path, hash] : change.inputs) {
      if (!session_.changed.contains(path)) request.changed_inputs[path] = hash;
    }
    request.everything_differs = change.codegen_differs || change.follows_changed_link;
    request.reason = {session_.display_path(unit.source), 0, "flags",
                      change.codegen_differs ? "it is compiled with other flags" : "it reads through a changed link"};
    return request;
  }

  void save(const std::optional<Doubt>& doubt, LinkRecord link) {
    if (may_be_set_aside() && !doubt) {
      UnitRecord& record = records_.front();
      record.insertions_hash = hash_insertions();
      record.depfile = try_read_file(command_.depfile(record.unit).value_or("")).value_or("");
    }
    std::map<std::string, std::vector<UnitRecord>> by_output;
    for (UnitRecord& record : records_) {
      if (doubt && !record.findings.probes.empty()) {
        record.findings.probes.clear();
        record.findings.doubts.insert(*doubt);
      }
      if (record.unit.kind == UnitKind::precompiled_header) write_file(state_.precompiled(), "");
      record.stamp = file_stamp(record.unit.output);
      by_output[record.unit.output].push_back(std::move(record));
    }
    bool knows_all_inputs = true;
    for (const auto& [output, records] : by_output) {
      const bool known = std::ranges::none_of(records, [](const auto& record) { return record.unit.inputs.empty(); });
      if (known) save_record(state_.unit(output), records);
      knows_all_inputs &= known;
    }
    if (!command_.links()) return;
    link.observed &= knows_all_inputs;
    link.stamp = file_stamp(link.output);
    link.sections = section_hashes(link.output);
    link.loading = load_facts(link.output, command_.links_library());
    save_record(state_.link(link.output), link);
  }

  const CompilerCommand& command_;
  const StateFolder& state_;
  const Session session_;
  InputFinder finder_;
  std::vector<UnitRecord> records_;
  std::vector<std::optional<Unit>> bases_;
  std::map<size_t, std::string> asked_;
  PassResult probing_;
};

}  // namespace

std::optional<int> run_build_step(const CompilerCommand& command, const StateFolder& state) {
  auto session = load_record<Session>(state.session());
  if (!session) return std::nullopt;
  try {
    return BuildStep(command, state, std::move(*session)).run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "flakecov-cc: %s; this step is built without probes\n", error.what());
    return std::nullopt;
  }
}

}  // namespace flakecov
