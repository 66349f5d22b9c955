#include "runner/build/mentions.h"

#include <algorithm>

namespace flakecov {

bool Seekers::includes(const std::string& input) {
  if (names_.empty()) return false;
  const auto [known, is_new] = known_.try_emplace(input);
  if (!is_new) return known->second;
  const std::string text = try_read_file(input).value_or("");
  const auto is_named = [&](const std::string& name) { return contains(text, name); };
  return known->second = contains(text, "__has_include") && std::ranges::any_of(names_, is_named);
}

bool Seekers::any_in(const Unit& unit) {
  return std::ranges::any_of(unit.inputs, [&](const std::string& input) { return includes(input); });
}

std::set<std::string> find_seekers(const BuildRecords& records, const Manifest* base, const Session& session) {
  std::set<std::string> names;
  for (const auto& [path, file] : session.changed) {
    if (file.status != FileStatus::modified) names.insert(fs::path(path).filename());
  }
  Seekers candidates(std::move(names));
  std::set<std::string> seekers;
  const auto search = [&](const Unit& unit) {
    for (const std::string& input : unit.inputs) {
      if (candidates.includes(input)) seekers.insert(input);
    }
  };
  std::ranges::for_each(records.units(), search, &BuiltUnit::unit);
  if (base != nullptr) std::ranges::for_each(base->units, search);
  return seekers;
}

Words EmbeddedFiles::embedded_in(const Unit& unit) {
  const auto embeds = [&](const std::string& input) {
    const auto [known, is_new] = embeds_.try_emplace(input);
    if (!is_new) return known->second;
    const std::string text = try_read_file(input).value_or("");
    return known->second = contains(text, ".incbin") || contains(text, ".include ") || contains(text, ".include\t");
  };
  if (changed_.empty() || std::ranges::none_of(unit.inputs, embeds)) return {};
  // The name may come from any of the unit's macros.
  std::string text = join(unit.preprocessor_flags, " ");
  for (const std::string& input : unit.inputs) text += try_read_file(input).value_or("");
  Words embedded;
  for (const std::string& file : changed_) {
    if (contains(text, fs::path(file).filename().native())) embedded.push_back(file);
  }
  return embedded;
}

}  // namespace flakecov
