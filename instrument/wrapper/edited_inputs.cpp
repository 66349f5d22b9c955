#include "instrument/wrapper/edited_inputs.h"

#include <algorithm>

#include "instrument/objects/archive.h"
#include "instrument/objects/entry_probes.h"
#include "instrument/objects/linker_script.h"
#include "instrument/records/slot_list.h"
#include "support/paths.h"

namespace flakecov {
namespace {

bool is_shared_library(const std::string& file) { return file.ends_with(".so") || contains(file_name(file), ".so."); }

}  // namespace

EditedInputs::EditedInputs(const std::set<std::string>& files, const SectionHandling& sections, const Session& session,
                           const StateFolder& state)
    : session_(session),
      state_(state),
      imported_(load_record<SymbolChanges>(state.symbols()).value_or(SymbolChanges{})) {
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(state.object_changes(), missing)) {
    changes_.insert(entry.path().filename());
  }
  for (const std::string& file : files) {
    const auto library = is_shared_library(file) ? load_record<LinkRecord>(state.link(file)) : std::nullopt;
    if (!library || library->change_id != session.change_id) continue;
    for (const auto& [name, news] : library->findings.exported) {
      if (!news.only_exists) add_symbol_change(imported_, name, news);
    }
  }
  depends_on_files_ = !changes_.empty() || !imported_.empty() || names_sections_exactly(sections.script) ||
                      (sections.collects_garbage && fs::exists(state.split_objects()));
  if (!depends_on_files_) return;
  for (const std::string& file : files) {
    if (!is_shared_library(file)) read_inputs(file);
  }
  plans_ = plan_entry_probes(objects_, imported_, [&](const SymbolFingerprint& copy) { return is_known_copy(copy); });
  give_slots();
  serve_copies(sections);
}

void EditedInputs::read_inputs(const std::string& file) {
  const std::string& bytes = contents_[file] = try_read_file(file).value_or("");
  if (is_relocatable(bytes)) add_input({file}, bytes);
  for (const ArchiveMember& member : read_archive(bytes)) {
    add_input({file, member.name, static_cast<size_t>(member.bytes.data() - bytes.data())}, member.bytes);
  }
}

void EditedInputs::add_input(Input input, std::string_view bytes) {
  LinkedObject& object = objects_.emplace_back(LinkedObject{bytes});
  const std::string size = size_prefix(bytes.size());
  std::string identity;
  for (auto name = changes_.lower_bound(size); name != changes_.end() && name->starts_with(size); ++name) {
    if (identity.empty()) identity = identity_of_object(bytes);
    const auto change =
        name->starts_with(identity) ? load_record<ObjectChange>(state_.object_changes() / *name) : std::nullopt;
    if (!change) continue;
    const ObjectChange& kept = loaded_.try_emplace(*name, *change).first->second;
    auto former = kept.former_object(state_);
    if (!former) continue;  // the link then does not fit the change, which is a doubt
    object.bases.push_back(std::move(*former));
    input.changes.push_back(&kept);
  }
  inputs_.push_back(std::move(input));
}

bool EditedInputs::is_known_copy(const SymbolFingerprint& copy) {
  if (!base_tables_) {
    base_tables_.emplace();
    for (const std::string& key : load_record<Words>(state_.base_fingerprints()).value_or(Words{})) {
      if (auto table = load_fingerprints(key, state_)) base_tables_->push_back(std::move(*table));
    }
  }
  return std::ranges::any_of(*base_tables_,
                             [&](const FingerprintTable& table) { return table.find(copy.key) == copy.fingerprint; });
}

void EditedInputs::give_slots() {
  SlotList slots(state_);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    for (const auto& [section, changes] : plans_[i].probes) inputs_[i].slots[section] = slots.slot_for(encode(changes));
  }
  slots.save();
}

void EditedInputs::serve_copies(const SectionHandling& sections) {
  std::set<uint32_t> slots;
  for (const Input& input : inputs_) {
    for (const auto& [section, slot] : input.slots) slots.insert(slot);
  }
  std::optional<ProbeWindow> window;
  std::map<std::string, std::map<size_t, std::string>> copies;  // by file and offset
  const bool renames = names_sections_exactly(sections.script);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Input& input = inputs_[i];
    const auto split = sections.collects_garbage
                           ? load_record<SplitSections>(state_.split_objects() / identity_of_object(objects_[i].bytes))
                           : std::nullopt;
    if (input.slots.empty() && !renames && !split) continue;
    try {
      Object object = read_object(objects_[i].bytes);
      if (!input.slots.empty()) {
        if (!window) window.emplace(object.header, *slots.begin(), *slots.rbegin());
        add_entry_probes(object, input.slots, *window);
      }
      const bool is_tied = split && tie_sections(object, *split);
      if (rename_sections_for(sections.script, object) || is_tied || !input.slots.empty()) {
        std::string copy = write_object(std::move(object));
        copies[input.file][input.offset] = std::move(copy);
        summary_ += encode(std::tie(input.file, input.offset, input.slots));
      }
    } catch (const UnusableObject& fault) {
      if (!input.slots.empty()) plans_[i].fault = fault.what();
    }
  }
  if (copies.empty()) return;
  redirection_.emplace();
  for (const auto& [file, parts] : copies) {
    redirection_->serve(file, parts.contains(0) ? parts.at(0) : replace_members(contents_.at(file), parts));
  }
  if (!window) return;
  // A linker that the redirection does not reach, as a static one, must not succeed without the probes.
  window_ = {folder_.emplace().path() / "entry-probes.o"};
  write_file(window_.front(), "(");
  redirection_->serve(window_.front(), write_object(window->object()));
}

void EditedInputs::describe(LinkRecord& link) const {
  std::set<std::pair<std::string, std::string>> taken;
  for (const LinkInput& input : link.inputs) {
    taken.emplace(input.path, "");
    for (const std::string& member : input.members) {
      taken.insert({{input.path, member}, {thin_member_path(input.path, member), ""}});
    }
  }
  Findings& findings = link.findings;
  link.imported = imported_;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Input& input = inputs_[i];
    const ObjectPlan& plan = plans_[i];
    if (!taken.contains({input.file, input.member})) continue;
    for (const ObjectChange* change : input.changes) {
      link.object_changes.insert(change->name());
      for (ChangedDefinition definition : plan.definitions) {
        definition.object = change->output;
        definition.source = change->source;
        link.definitions.insert(std::move(definition));
      }
    }
    for (const auto& [section, changes] : plan.probes) {
      for (const Change& change : changes)
        findings.probes.insert({input.slots.at(section), change, change.file, change.line});
    }
    findings.program_changes.insert(plan.program_changes.begin(), plan.program_changes.end());
    for (const auto& [name, news] : plan.exported) add_symbol_change(findings.exported, name, news);
    if (plan.fault.empty()) continue;
    findings.doubts.insert({"unedited-object",
                            session_.display_path(input.file) + " holds a change and can take no probes: " + plan.fault,
                            "Use --granularity statement."});
  }
  if (!link.object_changes.empty() || !findings.probes.empty() || !imported_.empty())
    link.change_id = session_.change_id;
}

}  // namespace flakecov
