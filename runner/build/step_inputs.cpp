#include "runner/build/step_inputs.h"

#include <algorithm>

#include "instrument/command/flag_table.h"
#include "runner/build/own_folders.h"
#include "support/hash.h"

namespace flakecov {

StepInputs::StepInputs(const Settings& settings, const StateFolder& state, FileHashes& hashes)
    : settings_(settings),
      path_(state.path() / "steps"),
      hashes_(hashes),
      record_(load_record<StepRecord>(path_).value_or(StepRecord{})) {}

bool StepInputs::are_outdated() {
  const auto has_changed = [&](const auto& input) {
    return is_project_file(input.first, settings_) && language_of(input.first, false).empty() &&
           hash_of(input.first) != input.second;
  };
  const auto came_or_went = [](const auto& path) { return file_stamp(path.first).empty() == path.second; };
  return !record_.written.empty() &&
         (std::ranges::any_of(record_.read, has_changed) || std::ranges::any_of(record_.sought, came_or_went));
}

void StepInputs::start_build(const BuildRecords& records, std::string commit) {
  commit_ = std::move(commit);
  seen_ = {};
  read_edited_source_ = false;
  sources_.clear();
  std::erase_if(record_.written, [](const std::string& path) { return file_stamp(path).empty(); });
  if (record_.written.empty()) record_ = {.change_id = record_.change_id, .is_partial = record_.is_partial};
  for (const BuiltUnit& built : records.units()) {
    if (!record_.written.empty() && fs::exists(built.unit.output)) sources_[built.unit.output] = built.unit.source;
  }
}

std::string StepInputs::hash_of(const std::string& path) {
  std::error_code no_folder;
  std::error_code missing;
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, no_folder)) names.insert(entry.path());
  const auto mode = static_cast<int>(fs::status(path, missing).permissions());
  return no_folder ? hashes_.exact(path) + std::to_string(mode)
                   : hash_text(join(Words(names.begin(), names.end()), "\n"));
}

void StepInputs::add(const BuildActivity& round) {
  seen_.add(round);
  hashes_.look_again();
  const auto note_input = [&](const std::string& path) {
    const std::string earlier = std::exchange(record_.read[path], hash_of(path));
    read_edited_source_ |= !earlier.empty() && earlier != record_.read[path] && is_project_file(path, settings_);
  };
  for (const std::set<std::string>* paths : {&round.read, &round.listed, &round.sought}) {
    for (const std::string& path : *paths) {
      if (paths == &round.read && is_git_file(path, settings_)) record_.git_commit = commit_;
      if (!is_project_file(path, settings_) || contains(path, "__pycache__")) continue;
      // The build system itself looks at the time of every source.
      std::error_code missing;
      if (paths == &round.sought && (!language_of(path, false).empty() || fs::is_directory(path, missing))) {
        record_.sought[path] = !file_stamp(path).empty();
      } else {
        note_input(path);
      }
    }
  }
  for (const std::string& path : round.read) {
    if (is_within(path, settings_.build_dir) && !contains(path, "/CMakeFiles/") && !is_bookkeeping(path))
      note_input(path);
  }
  std::ranges::for_each(round.programs, note_input);
  record_.is_partial |= round.incomplete || round.ran_static_program;
  record_.written.insert(round.written.begin(), round.written.end());
  save_record(path_, record_);
}

bool StepInputs::finish_build(const BuildOutputs& outputs, const std::set<uint32_t>& idle_slots,
                              const std::string& change_id) {
  std::erase_if(record_.written, [&](const std::string& path) {
    return !outputs.contains(path) || outputs.at(path).kind == OutputKind::build_file ||
           !is_within(path, settings_.build_dir);
  });
  std::erase_if(record_.read, [&](const auto& input) {
    const auto output = outputs.find(input.first);
    const bool is_product = output != outputs.end() &&
                            (output->second.kind == OutputKind::file || output->second.kind == OutputKind::program);
    return is_within(input.first, settings_.build_dir) && !is_product;
  });
  const auto was_missed = [&](const auto& input) { return hash_of(input.first) != input.second; };
  const auto was_left = [&](const std::string& path) {
    return !seen_.written.contains(path) && outputs.at(path).kind == OutputKind::file;
  };
  const auto is_left_data = [&](const std::string& path) {
    return was_left(path) && language_of(path, false).empty() && !contains(path, "_autogen");
  };
  // A generator whose code or input has changed may have ceased to write a file.
  const bool ran_change = change_id != record_.change_id && !std::ranges::includes(idle_slots, seen_.hits);
  // An outdated object is removed. If nothing makes it again, its step is one that runs only once.
  const auto was_not_rebuilt = [](const auto& unit) { return !fs::exists(unit.first) && fs::exists(unit.second); };
  const bool git_was_missed = !record_.written.empty() && !record_.git_commit.empty() && record_.git_commit != commit_;
  if (git_was_missed || std::ranges::any_of(record_.read, was_missed) ||
      std::ranges::any_of(sources_, was_not_rebuilt) ||
      (ran_change && std::ranges::any_of(record_.written, was_left)) ||
      (read_edited_source_ && std::ranges::any_of(record_.written, is_left_data))) {
    return true;
  }
  record_.change_id = change_id;
  if (record_.written.empty()) record_.sought.clear();
  save_record(path_, record_);
  return false;
}

void StepInputs::remove_outputs() {
  std::error_code failure;
  for (const std::string& path : record_.written) fs::remove(path, failure);
  record_ = {};
  fs::remove(path_);
}

}  // namespace flakecov
