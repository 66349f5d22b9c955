#include "runner/suite/ctest/preset_files.h"

#include <regex>

#include "runner/suite/ctest/variables.h"

namespace flakecov {
namespace {

// From this version of the format on, ${fileDir} speaks of the file that it stands in, and not of the heir's.
constexpr int version_with_own_file_dir = 12;

std::string value_of_macro(const PresetMacros& macros, const std::string& space, const std::string& name) {
  if (space.empty()) {
    const std::map<std::string, std::string> values{{"sourceDir", macros.source_dir},
                                                    {"sourceParentDir", macros.source_dir.parent_path()},
                                                    {"sourceDirName", macros.source_dir.filename()},
                                                    {"fileDir", macros.file.parent_path()},
                                                    {"presetName", macros.preset_name},
                                                    {"generator", macros.generator},
                                                    {"hostSystemName", "Linux"},
                                                    {"dollar", "$"},
                                                    {"pathListSep", ":"}};
    return values.contains(name) ? values.at(name) : "${" + name + "}";
  }
  const Json own = space == "env" ? macros.environment.value(name, Json()) : Json();
  if (own.is_string()) return macros.expand(own);
  return macros.hides_inherited ? inherited_value(name) : environment_value(name.c_str());
}

// An empty text counts as none, except for a variable. Some objects are inherited only as a whole.
void inherit_fields(Json& fields, const Json& parent) {
  for (const auto& [key, value] : parent.items()) {
    Json& own = fields[key];
    if (own.is_null() || (own == "" && key != "jobs")) {
      own = value;
    } else if (key == "environment") {
      for (const auto& [name, text] : value.items()) own.emplace(name, text);
    } else if (own.is_object() && value.is_object() && key != "index" && key != "fixtures" && key != "repeat") {
      inherit_fields(own, value);
    }
  }
}

void fill_in_file_dir(Json& value, const fs::path& folder) {
  if (value.is_string()) value = replace_all(value, "${fileDir}", folder.string());
  if (!value.is_structured()) return;
  for (Json& part : value) fill_in_file_dir(part, folder);
}

}  // namespace

std::string PresetMacros::expand(const std::string& text) const {
  static const std::regex macro(R"(\$(env|penv|)\{([^}]*)\})");
  std::string expanded;
  auto rest = text.cbegin();
  for (std::smatch found; std::regex_search(rest, text.cend(), found, macro); rest = found[0].second) {
    expanded += found.prefix().str() + value_of_macro(*this, found[1], found[2]);
  }
  return expanded.append(rest, text.cend());
}

PresetFiles::PresetFiles(fs::path source_dir, const fs::path& file) : source_dir_(std::move(source_dir)) {
  if (!file.empty()) {
    read(source_dir_ / file);
    return;
  }
  for (const char* name : {"CMakePresets.json", "CMakeUserPresets.json"}) {
    if (fs::exists(source_dir_ / name)) read(source_dir_ / name);
  }
}

void PresetFiles::read(const fs::path& file) {
  Json contents = Json::parse(read_file(file), nullptr, true, true);
  if (contents.value("version", 0) >= version_with_own_file_dir) fill_in_file_dir(contents, file.parent_path());
  for (const char* kind : {"configurePresets", "testPresets"}) {
    for (const Json& fields : contents.value(kind, Json::array())) presets_[{kind, fields.at("name")}] = {fields, file};
  }
  const PresetMacros macros{source_dir_, file};
  for (const std::string& included : contents.value("include", Words())) {
    read((file.parent_path() / macros.expand(included)).lexically_normal());
  }
}

Preset PresetFiles::inherit(const std::string& kind, const std::string& name) const {
  Preset preset = presets_.at({kind, name});
  const Json parents = preset.fields.value("inherits", Json::array());
  for (const std::string& parent : parents.is_string() ? Words{parents.get<std::string>()} : parents.get<Words>()) {
    inherit_fields(preset.fields, inherit(kind, parent).fields);
  }
  return preset;
}

}  // namespace flakecov
