#include "instrument/wrapper/listener.h"

#include <algorithm>

#include "runtime/frameworks.h"
#include "support/hash.h"
#include "support/installation.h"
#include "support/process.h"

namespace flakecov {
namespace {

struct FrameworkUse {
  const Framework* framework = nullptr;
  fs::path header;
  UnitRecord record;
};

std::optional<FrameworkUse> framework_of(const std::vector<UnitRecord>& records) {
  for (const UnitRecord& record : records) {
    for (const Framework& framework : frameworks) {
      for (const std::string_view suffix : framework.headers) {
        for (const Words* inputs : {&record.unit.inputs, &record.system_inputs}) {
          const auto header = std::ranges::find_if(*inputs, [&](const auto& path) { return path.ends_with(suffix); });
          if (!suffix.empty() && header != inputs->end()) return FrameworkUse{&framework, *header, record};
        }
      }
    }
  }
  return std::nullopt;
}

std::optional<FrameworkUse> find_framework(const CompilerCommand& link, const std::vector<UnitRecord>& own_units,
                                           const StateFolder& state) {
  if (auto use = framework_of(own_units)) return use;
  for (const Argument& argument : link.arguments()) {
    if (argument.role != Role::link_input || !argument.flag.empty()) continue;
    const auto records = load_record<std::vector<UnitRecord>>(state.unit(real_path(argument.value)));
    if (auto use = records ? framework_of(*records) : std::nullopt) return use;
  }
  return std::nullopt;
}

// Only the flags that the framework's headers can notice, so that the programs of a project share one listener.
Words listener_flags(const FrameworkUse& use) {
  const Unit& unit = use.record.unit;
  Words flags;
  for (const std::string& flag : unit.codegen_flags) {
    const std::string name = flag.substr(0, flag.find('='));
    const bool leaves_side_files =
        flag == "--coverage" || flag == "-coverage" ||
        (flag.starts_with("-f") && (contains(name, "coverage") || contains(name, "profile")));
    if (!flag.starts_with("-O") && !flag.starts_with("-flto") && !leaves_side_files) flags.push_back(flag);
  }
  for (const std::string& flag : unit.preprocessor_flags) {
    const Flag known = find_flag(flag);
    const std::string value = flag.substr(known.name.size());
    const auto holds_framework_header = [&](const std::string& input) {
      return is_within(input, real_path(value)) &&
             (input == use.header || contains(input, "/" + use.header.parent_path().filename().string() + "/") ||
              input.ends_with("user_config.hpp"));
    };
    const bool is_folder = known.is_path && known.name != "-include" && known.name != "-imacros";
    const bool configures = value.starts_with('_') || value.starts_with("GTEST_") || value.starts_with("CATCH_") ||
                            value.starts_with("DOCTEST_") || value.starts_with("BOOST_");
    if (is_folder ? std::ranges::any_of(unit.inputs, holds_framework_header) ||
                        std::ranges::any_of(use.record.system_inputs, holds_framework_header)
                  : !known.is_path && configures) {
      flags.push_back(flag);
    }
  }
  return flags;
}

// What the listener's object depends on, beside its command.
std::string header_stamps(const FrameworkUse& use, const fs::path& source, const std::string& compiler) {
  std::string stamps = hash_file(source) + hash_file(use.header) + file_stamp(find_program(compiler).value_or(""));
  const fs::path folder = use.header.parent_path();
  // A single header may lie among the project's own, which it does not include.
  if (contains(use.framework->headers.front().substr(1), "/")) {
    for (const std::string& input : use.record.unit.inputs) {
      if (is_within(input, folder)) stamps += hash_file(input);
    }
  }
  return stamps + std::string(version());
}

}  // namespace

std::optional<std::string> listener_for(const CompilerCommand& link, const std::vector<UnitRecord>& own_units,
                                        const Session& session, const StateFolder& state) {
  const auto use = link.links_library() ? std::nullopt : find_framework(link, own_units, state);
  if (!use) return std::nullopt;

  const fs::path source = installed_data("listeners") / use->framework->listener;
  Words words{use->record.unit.compiler};
  append(words, listener_flags(*use));
  append(words, {"-w", "-O0", "-fPIC", "-I" + source.parent_path().string(),
                 "-DFLAKECOV_FRAMEWORK_HEADER=\"" + use->header.string() + "\"", "-x", "c++", "-c", source});
  const std::string key = hash_text(join(words, "\n") + header_stamps(*use, source, words.front()));
  const fs::path folder = fs::path(session.cache_dir) / "listeners";
  std::string object = folder / (key + ".o");
  fs::create_directories(folder);
  const FileLock lock(folder / (key + ".lock"));
  if (fs::exists(object)) return object;

  const fs::path draft = folder / (key + ".part");
  append(words, {"-o", draft});
  const ProcessResult result = run_process({words});
  if (!result.ok()) {
    write_file(folder / (key + ".log"), shell_join(words) + "\n" + result.output);
    return std::nullopt;
  }
  fs::rename(draft, object);
  return object;
}

}  // namespace flakecov
