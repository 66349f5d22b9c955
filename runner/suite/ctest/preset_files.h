// CMakePresets.json, CMakeUserPresets.json and what they include, as cmake-presets(7) describes them. CTest has
// checked the files before they are read here.
#pragma once

#include <map>

#include "support/json.h"

namespace flakecov {

struct Preset {
  Json fields;  // with those that it inherits, and with macros as they were written
  fs::path file;
};

// What the macros in a text stand for.
struct PresetMacros {
  fs::path source_dir;
  fs::path file;
  std::string preset_name;
  std::string generator;
  Json environment = Json::object();
  bool hides_inherited = false;  // variables from outside the preset give a stand-in

  std::string expand(const std::string& text) const;
};

class PresetFiles {
 public:
  // `file`, if given, takes the place of the two usual ones.
  PresetFiles(fs::path source_dir, const fs::path& file);

  Preset configure_preset(const std::string& name) const { return inherit("configurePresets", name); }
  Preset test_preset(const std::string& name) const { return inherit("testPresets", name); }

 private:
  void read(const fs::path& file);
  Preset inherit(const std::string& kind, const std::string& name) const;

  fs::path source_dir_;
  std::map<std::pair<std::string, std::string>, Preset> presets_;  // by kind and name
};

}  // namespace flakecov
