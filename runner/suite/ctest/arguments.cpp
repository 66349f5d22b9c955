#include "runner/suite/ctest/arguments.h"

#include <algorithm>
#include <array>

namespace flakecov {
namespace {

enum class OptionRole {
  compared,
  selects,
  prints,
  reports,
  harmless,
  preset,
  presets_file,
  configuration,
  resource_spec,
  timeout,
  overwrite,
};

enum class OptionValue { optional, none, text, path, text_or_path };

struct CTestOption {
  std::string_view name;
  OptionRole role = OptionRole::compared;
  OptionValue value = OptionValue::optional;
  std::string_view short_name;
};

constexpr std::array ctest_options{
    CTestOption{"--tests-regex", OptionRole::selects, OptionValue::text, "-R"},
    CTestOption{"--exclude-regex", OptionRole::selects, OptionValue::text, "-E"},
    CTestOption{"--label-regex", OptionRole::selects, OptionValue::text, "-L"},
    CTestOption{"--label-exclude", OptionRole::selects, OptionValue::text, "-LE"},
    CTestOption{"--tests-information", OptionRole::selects, OptionValue::text_or_path, "-I"},
    CTestOption{"--union", OptionRole::selects, OptionValue::optional, "-U"},
    CTestOption{"--rerun-failed", OptionRole::selects, OptionValue::none},
    CTestOption{"--tests-from-file", OptionRole::selects, OptionValue::path},
    CTestOption{"--exclude-from-file", OptionRole::selects, OptionValue::path},
    CTestOption{"--verbose", OptionRole::prints, OptionValue::none, "-V"},
    CTestOption{"--extra-verbose", OptionRole::prints, OptionValue::none, "-VV"},
    CTestOption{"--quiet", OptionRole::prints, OptionValue::none, "-Q"},
    CTestOption{"--debug", OptionRole::prints, OptionValue::none},
    CTestOption{"--progress", OptionRole::prints, OptionValue::none},
    CTestOption{"--output-on-failure", OptionRole::prints, OptionValue::none},
    CTestOption{"--no-label-summary", OptionRole::prints, OptionValue::none},
    CTestOption{"--no-subproject-summary", OptionRole::prints, OptionValue::none},
    CTestOption{"--max-width", OptionRole::prints, OptionValue::text, "-W"},
    CTestOption{"--output-junit", OptionRole::reports, OptionValue::path},
    CTestOption{"--output-log", OptionRole::reports, OptionValue::path, "-O"},
    CTestOption{"--test-output-size-passed", OptionRole::reports, OptionValue::text},
    CTestOption{"--test-output-size-failed", OptionRole::reports, OptionValue::text},
    CTestOption{"--test-output-truncation", OptionRole::reports, OptionValue::text},
    CTestOption{"--no-compress-output", OptionRole::reports, OptionValue::none},
    // These three depend on the machine or the run.
    CTestOption{"--parallel", OptionRole::harmless, OptionValue::optional, "-j"},
    CTestOption{"--test-load", OptionRole::harmless, OptionValue::text},
    CTestOption{"--schedule-random-seed", OptionRole::harmless, OptionValue::text},
    CTestOption{"--stop-on-failure", OptionRole::harmless, OptionValue::none},
    CTestOption{"--no-tests", OptionRole::harmless},
    CTestOption{"--preset", OptionRole::preset, OptionValue::text},
    CTestOption{"--presets-file", OptionRole::presets_file, OptionValue::text},
    CTestOption{"--build-config", OptionRole::configuration, OptionValue::text, "-C"},
    CTestOption{"--resource-spec-file", OptionRole::resource_spec, OptionValue::path},
    CTestOption{"--timeout", OptionRole::timeout, OptionValue::text},
    CTestOption{"--overwrite", OptionRole::overwrite, OptionValue::text},
};

CTestOption ctest_option_named(std::string_view name) {
  const auto* found = std::ranges::find_if(
      ctest_options, [&](const CTestOption& option) { return option.name == name || option.short_name == name; });
  return found != ctest_options.end() && !name.empty() ? *found : CTestOption{name};
}

// `spelling` is the option with its value, as CTest is to get it.
void take_option(CTestArguments& arguments, const CTestOption& option, const std::string& value,
                 const Words& spelling) {
  switch (option.role) {
    case OptionRole::prints:
      return;
    case OptionRole::preset:
      arguments.preset = value;
      return;
    case OptionRole::presets_file:
      arguments.presets_file = value;
      return;
    case OptionRole::selects:
      append(arguments.selecting, spelling);
      return;
    case OptionRole::reports:
      append(arguments.reporting, spelling);
      return;
    case OptionRole::harmless:
      break;
    case OptionRole::compared:
      arguments.compared[std::string(option.name)] += value + "\n";
      break;
    case OptionRole::configuration:
      arguments.configuration = value;
      break;
    case OptionRole::resource_spec:
      arguments.resource_spec = value;
      break;
    case OptionRole::timeout:
      arguments.timeout_seconds = std::strtod(value.c_str(), nullptr);
      break;
    case OptionRole::overwrite:
      arguments.overwrites.push_back(value);
      break;
  }
  append(arguments.running, spelling);
}

}  // namespace

CTestArguments read_ctest_arguments(const Words& words, const fs::path& build_dir) {
  CTestArguments arguments;
  const auto end = std::ranges::find(words, "--");
  if (end != words.end()) arguments.for_tests.assign(end + 1, words.end());
  for (auto word = words.begin(); word != end; ++word) {
    const std::string name = word->starts_with("-j") ? "-j" : word->substr(0, word->find('='));
    const CTestOption option = ctest_option_named(name);
    std::string value = word->substr(std::min(name.size() + 1, word->size()));
    Words spelling{*word};
    const bool may_take_next = *word == name && option.value != OptionValue::none && word + 1 != end;
    if (may_take_next && (option.value != OptionValue::optional || !word[1].starts_with('-'))) {
      value = *++word;
      spelling.push_back(value);
    }
    std::error_code ignored;
    const bool is_path = option.value == OptionValue::path ||
                         (option.value == OptionValue::text_or_path && fs::exists(build_dir / value, ignored));
    if (is_path && !value.empty()) {
      value = build_dir / value;
      spelling = {name, value};
    }
    take_option(arguments, option, value, spelling);
  }
  return arguments;
}

Words ctest_run_arguments(const Words& words) { return read_ctest_arguments(words, {}).running; }

}  // namespace flakecov
