#include "instrument/wrapper/build_step.h"

#include <algorithm>
#include <cstdio>

#include "instrument/command/module_scan.h"
#include "instrument/records/load_facts.h"
#include "instrument/records/section_hashes.h"
#include "instrument/wrapper/compile_step.h"
#include "instrument/wrapper/link_step.h"
#include "support/hash.h"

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

class BuildStep {
 public:
  BuildStep(const CompilerCommand& command, const StateFolder& state, Session session)
      : command_(command), state_(state), session_(std::move(session)) {
    for (Unit& unit : command.units(scan_for_modules)) {
      records_.push_back({.unit = std::move(unit), .change_id = session_.change_id});
    }
  }

  int run() {
    recall_inputs();
    forget_records();
    const fs::path note = note_outputs();
    const int status = build();
    if (pending_interrupt() == 0) fs::remove(note);
    return status;
  }

 private:
  int build() {
    PassingObjects objects;
    int status = 0;
    for (UnitRecord& record : records_) {
      const bool is_linked = command_.links() && record.unit.kind != UnitKind::precompiled_header;
      const std::string object = is_linked ? objects.add(record.unit) : record.unit.output;
      status = std::max(status, run_compile_step(command_.compile_of(record.unit, object), session_, state_, record));
    }
    LinkRecord link;
    if (status == 0 && command_.links() && pending_interrupt() == 0) {
      status = run_link_step(command_.link_of(objects.by_source()), session_, state_, records_, link);
      std::erase_if(link.inputs, [&](const LinkInput& input) { return objects.holds(input.path); });
    }
    if (status == 0 && pending_interrupt() == 0) save(std::move(link));
    return status;
  }

  // Without a manifest, the previous build gives the best guess.
  void recall_inputs() {
    if (session_.base.empty() || session_.has_manifest || records_.size() != 1) return;
    const auto previous = load_record<std::vector<UnitRecord>>(state_.unit(records_.front().unit.output));
    if (!previous || previous->size() != 1) return;
    records_.front().unit.inputs = previous->front().unit.inputs;
    records_.front().unit.inputs.push_back(records_.front().unit.source);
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

  void save(LinkRecord link) {
    std::map<std::string, std::vector<UnitRecord>> by_output;
    for (UnitRecord& record : records_) {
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
    for (LinkInput& input : link.inputs) {
      if (session_.is_ours(input.path) && contains(input.path, ".so"))
        input.undefined_symbols = hash_undefined_symbols(input.path);
    }
    link.stamp = file_stamp(link.output);
    link.sections = section_hashes(link.output);
    link.loading = load_facts(link.output, command_.links_library());
    save_record(state_.link(link.output), link);
  }

  const CompilerCommand& command_;
  const StateFolder& state_;
  const Session session_;
  std::vector<UnitRecord> records_;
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
