#include "runner/suite/ctest/test_preset.h"

#include <algorithm>
#include <set>

#include "runner/suite/ctest/arguments.h"
#include "runner/suite/ctest/preset_files.h"
#include "support/error.h"

namespace flakecov {
namespace {

// Those that are neither hidden nor ruled out by a condition.
Words usable_test_presets(const fs::path& source_dir, const std::string& presets_file) {
  Words words{"ctest", "--list-presets"};
  if (!presets_file.empty()) append(words, {"--presets-file", presets_file});
  const ProcessResult listed = run_process({words, source_dir});
  if (!listed.ok()) throw Error("CTest cannot read the presets\n" + listed.output);
  Words names;
  for (const std::string& line : split(listed.output, '\n')) {
    if (line.starts_with("  \"")) names.push_back(line.substr(3, line.find('"', 3) - 3));
  }
  return names;
}

class PresetTranslator {
 public:
  PresetTranslator(const PresetFiles& files, const std::string& name, const fs::path& source_dir, fs::path build_dir)
      : fields_(files.test_preset(name).fields), build_dir_(std::move(build_dir)), preset_{.name = name} {
    const Preset configure = files.configure_preset(fields_.at("configurePreset"));
    const PresetMacros configuring{source_dir, configure.file, configure.fields.at("name"),
                                   configure.fields.value("generator", ""),
                                   configure.fields.value("environment", Json::object())};
    macros_ = {source_dir, files.test_preset(name).file, name, configuring.generator};
    if (fields_.value("inheritConfigureEnvironment", true)) macros_.environment = configuring.environment;
    macros_.environment.update(fields_.value("environment", Json::object()));
    // The dot makes the normal form end in a slash.
    const fs::path folder = source_dir / configuring.expand(configure.fields.value("binaryDir", "")) / ".";
    const fs::path binary_dir = folder.lexically_normal().parent_path();
    if (!is_within(source_dir, binary_dir) && binary_dir != build_dir_) binary_dir_ = binary_dir;
  }

  TestPreset translate() {
    PresetMacros steady = macros_;
    steady.hides_inherited = true;
    for (const auto& [name, text] : macros_.environment.items()) {
      if (text.is_null()) continue;
      preset_.variables.values[name] = relocated(macros_.expand(text));
      preset_.variables.compared[name] = relocated(steady.expand(text));
    }
    translate_fields("", fields_);
    return preset_;
  }

 private:
  // What the preset expects in its own build folder is in ours.
  std::string relocated(std::string text) const {
    if (binary_dir_.empty()) return text;
    for (size_t at = 0; (at = text.find(binary_dir_, at)) != std::string::npos; ++at) {
      const size_t end = at + binary_dir_.size();
      const bool is_whole_name = end == text.size() || contains("/:;, ", {&text[end], 1});
      if (!is_whole_name || text.compare(at, build_dir_.size(), build_dir_) == 0) continue;
      text.replace(at, binary_dir_.size(), build_dir_);
      at += build_dir_.size() - 1;
    }
    return text;
  }

  std::string text_of(const Json& value) const {
    return value.is_string() ? relocated(macros_.expand(value)) : value.dump();
  }

  void translate_fields(const std::string& prefix, const Json& fields) {
    static const std::set<std::string> groups{"output",         "execution",      "filter",
                                              "filter.include", "filter.exclude", "filter.exclude.fixtures"};
    // A stop at the first failure would leave tests unrun, and so make every flake block.
    static const std::set<std::string> passed_over{"name",
                                                   "hidden",
                                                   "inherits",
                                                   "displayName",
                                                   "description",
                                                   "vendor",
                                                   "condition",
                                                   "configurePreset",
                                                   "environment",
                                                   "inheritConfigureEnvironment",
                                                   "execution.showOnly",
                                                   "execution.noTestsAction",
                                                   "execution.stopOnFailure"};
    for (const auto& [key, value] : fields.items()) {
      const std::string field = prefix + key;
      if (groups.contains(field)) {
        translate_fields(field + ".", value);
      } else if (key != "$comment" && !passed_over.contains(field) && !translate_plain(field, value)) {
        translate_special(field, value);
      }
    }
  }

  bool translate_plain(const std::string& field, const Json& value) {
    static const std::map<std::string, std::string> options{
        {"configuration", "-C"},
        {"overwriteConfigurationFile", "--overwrite"},
        {"filter.include.name", "-R"},
        {"filter.include.label", "-L"},
        {"filter.exclude.name", "-E"},
        {"filter.exclude.label", "-LE"},
        {"filter.exclude.fixtures.any", "-FA"},
        {"filter.exclude.fixtures.setup", "-FS"},
        {"filter.exclude.fixtures.cleanup", "-FC"},
        {"execution.enableFailover", "-F"},
        {"execution.resourceSpecFile", "--resource-spec-file"},
        {"execution.scheduleRandom", "--schedule-random"},
        {"execution.testLoad", "--test-load"},
        {"execution.timeout", "--timeout"},
        {"output.outputJUnitFile", "--output-junit"},
        {"output.maxPassedTestOutputSize", "--test-output-size-passed"},
        {"output.maxFailedTestOutputSize", "--test-output-size-failed"},
        {"output.testOutputTruncation", "--test-output-truncation"}};
    const auto option = options.find(field);
    if (option == options.end()) return false;
    // A single value iterates as itself.
    for (const Json& one : value) {
      if (one == true) preset_.arguments.push_back(option->second);
      if (!one.is_boolean() && !text_of(one).empty()) append(preset_.arguments, {option->second, text_of(one)});
    }
    return true;
  }

  void translate_special(const std::string& field, const Json& value) {
    Words& arguments = preset_.arguments;
    if (field == "filter.include.useUnion") {
      // Later versions of CTest demand a value, which earlier ones ignore.
      if (value == true) append(arguments, {"-U", "true"});
    } else if (field == "filter.include.index") {
      append(arguments, {"-I", value.is_string() ? text_of(value) : index_range(value)});
    } else if (field == "execution.interactiveDebugging") {
      append(arguments, {"--interactive-debug-mode", value == true ? "1" : "0"});
    } else if (field == "execution.jobs") {
      arguments.push_back("-j" + text_of(value));
      preset_.compared[field] = value.dump();
    } else if (field == "execution.testPassthroughArguments") {
      for (const Json& word : value) preset_.for_tests.push_back(text_of(word));
    } else if (field == "execution.repeat") {
      pass_over_repeat(value.at("mode"));
    } else if (field == "output.outputLogFile") {
      // CTest opens this one before it leaves the source folder.
      if (!text_of(value).empty()) append(arguments, {"-O", macros_.source_dir / text_of(value)});
    } else if (!field.starts_with("output.")) {
      preset_.compared[field] = value.dump();
      preset_.notes.push_back("The test preset's `" + field + "` is not known to flakecov, and has no effect.");
    }
  }

  static std::string index_range(const Json& index) {
    Words numbers;
    for (const char* key : {"start", "end", "stride"}) numbers.push_back(index.contains(key) ? index[key].dump() : "");
    for (const Json& number : index.value("specificTests", Json::array())) numbers.push_back(number.dump());
    return join(numbers, ",");
  }

  // Leaving out a repeat that forgives is safe. Leaving out one that looks for failures is not.
  void pass_over_repeat(const std::string& mode) {
    if (mode == "until-fail") {
      throw Error("the `repeat` of the test preset " + preset_.name +
                  " would hide attempts; use `flakecov stress` instead, or --test-arg=--preset=NAME for another");
    }
    preset_.notes.emplace_back("The test preset's `repeat` is left out, since it would hide attempts. Use --retries.");
  }

  Json fields_;
  PresetMacros macros_;
  std::string binary_dir_;
  std::string build_dir_;
  TestPreset preset_;
};

}  // namespace

TestPreset choose_test_preset(const Settings& settings, const fs::path& build_dir) try {
  const CTestArguments given = read_ctest_arguments(settings.test_args, build_dir);
  const std::string& wanted = given.preset.empty() ? settings.preset : given.preset;
  if (wanted.empty()) return {};
  Words names = usable_test_presets(settings.source_dir, given.presets_file);
  const PresetFiles files(settings.source_dir, given.presets_file);
  if (std::ranges::count(names, wanted) > 0) {
    names = {wanted};
  } else if (!given.preset.empty()) {
    throw Error("there is no test preset named " + wanted + "; `ctest --list-presets` shows those that can be used");
  } else {
    std::erase_if(names, [&](const std::string& name) {
      return files.test_preset(name).fields.value("configurePreset", "") != wanted;
    });
  }
  if (names.empty()) return {};
  if (names.size() == 1) return PresetTranslator(files, names.front(), settings.source_dir, build_dir).translate();
  return {.notes = {"No test preset is used, since several fit: " + join(names, ", ") +
                    ". Choose one with --test-arg=--preset=NAME."}};
} catch (const Json::exception& failure) {
  throw Error(std::string("cannot read the presets: ") + failure.what());
}

}  // namespace flakecov
