#include <algorithm>
#include <thread>

#include "runner/build/systems/build_system.h"
#include "runner/suite/ctest/global_settings.h"
#include "support/installation.h"
#include "support/secrets.h"

namespace flakecov {
namespace {

const std::string hook_variable = "CMAKE_PROJECT_INCLUDE_BEFORE";

// The text between `before` and the next of `ends`.
std::string value_after(const std::string& text, const std::string& before, const char* ends) {
  const size_t at = text.find(before);
  if (at == std::string::npos) return {};
  const size_t start = at + before.size();
  return text.substr(start, text.find_first_of(ends, start) - start);
}

class CMake : public BuildSystem {
 public:
  CMake(const Settings& settings, StateFolder state) : settings_(settings), state_(std::move(state)) {
    note_cached_secrets();
  }

  std::string name() const override { return "cmake"; }

  void configure(const StepRunner& run, bool again) override {
    require_program("cmake");
    const fs::path done = state_.path() / "cmake-configured";
    if (!again && try_read_file(done) == wrapper() && !cached("CMAKE_GENERATOR").empty()) return;
    fs::remove(done);
    run({configure_words(), settings_.source_dir});
    write_file(done, wrapper());
    note_cached_secrets();
  }

  fs::path cache_file() const override { return settings_.build_dir / "CMakeCache.txt"; }
  void reset_cache() override { fs::remove(cache_file()); }

  std::string toolchain() const override {
    const fs::path folder = settings_.build_dir / "CMakeFiles" /
                            (cached("CMAKE_CACHE_MAJOR_VERSION") + "." + cached("CMAKE_CACHE_MINOR_VERSION") + "." +
                             cached("CMAKE_CACHE_PATCH_VERSION"));
    Words compilers;
    for (const std::string language : {"C", "CXX"}) {
      const std::string text = try_read_file(folder / ("CMake" + language + "Compiler.cmake")).value_or("");
      const std::string prefix = "set(CMAKE_" + language + "_COMPILER_";
      const std::string compiler =
          value_after(text, prefix + "ID \"", "\"") + " " + value_after(text, prefix + "VERSION \"", "\"");
      if (!text.empty() && std::ranges::count(compilers, compiler) == 0) compilers.push_back(compiler);
    }
    const std::string type = cached("CMAKE_BUILD_TYPE");
    return join(compilers, " and ") + ", " + (type.empty() ? "no build type" : type);
  }

  Command build_command() const override {
    const unsigned jobs = settings_.jobs > 0 ? settings_.jobs : std::thread::hardware_concurrency();
    Command command{{"cmake", "--build", settings_.build_dir}, settings_.source_dir};
    if (settings_.jobs > 0 || environment_value("CMAKE_BUILD_PARALLEL_LEVEL").empty()) {
      append(command.words, {"--parallel", std::to_string(std::max(1U, jobs))});
    }
    if (const std::string wanted = configuration_to_test(settings_); !wanted.empty())
      append(command.words, {"--config", wanted});
    append(command.words, settings_.build_args);
    // For the projects that ExternalProject configures during the build.
    for (const char* variable : {"CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER", "CMAKE_C_LINKER_LAUNCHER",
                                 "CMAKE_CXX_LINKER_LAUNCHER"}) {
      const std::string own = environment_value(variable);
      command.environment[variable] = own.empty() ? wrapper() : wrapper() + ";" + own;
    }
    return command;
  }

 private:
  static std::string wrapper() { return installed_program("flakecov-cc"); }

  std::string cached(const std::string& variable) const {
    const std::string cache = try_read_file(cache_file()).value_or("");
    const std::string typed = value_after(cache, "\n" + variable + ":", "\n");
    return typed.substr(typed.find('=') + 1);
  }

  // Options may come from a preset, or from an earlier call.
  void note_cached_secrets() const {
    Words entries = split(try_read_file(cache_file()).value_or(""), '\n');
    std::erase_if(entries, [](const std::string& entry) {
      return !contains(entry, ":STRING=") && !contains(entry, ":UNINITIALIZED=");
    });
    note_secrets(entries);
  }

  // Our hook takes the place of the user's, which it includes in turn.
  std::string users_hook(const std::string& own_hook) const {
    std::string hook = cached(hook_variable);
    if (fs::path(hook).filename() == fs::path(own_hook).filename()) hook = cached("FLAKECOV_USER_INCLUDE");
    if (settings_.preset.empty()) return hook;
    // CMake prints NAME="VALUE" or NAME:TYPE="VALUE".
    const std::string preset =
        run_process({{"cmake", "--preset", settings_.preset, "-N"}, settings_.source_dir}).output;
    note_secrets(split(preset, '\n'));
    const std::string entry = value_after(preset, "\n  " + hook_variable, "\n");
    return entry.empty() ? hook : value_after(entry, "=\"", "\"");
  }

  Words configure_words() const {
    Words words{"cmake", "-S", settings_.source_dir, "-B", settings_.build_dir, "--no-warn-unused-cli"};
    if (!settings_.preset.empty()) append(words, {"--preset", settings_.preset});
    const bool has_generator =
        std::ranges::any_of(settings_.configure_args, [](const std::string& word) { return word.starts_with("-G"); }) ||
        !settings_.preset.empty() || !environment_value("CMAKE_GENERATOR").empty() ||
        !cached("CMAKE_GENERATOR").empty();
    if (!has_generator && find_program("ninja")) words.emplace_back("-GNinja");
    const std::string hook = installed_data("wrap-compilers.cmake");
    words.push_back("-DFLAKECOV_USER_INCLUDE=" + users_hook(hook));
    for (const std::string& word : settings_.configure_args) {
      words.push_back(replace_all(word, hook_variable, "FLAKECOV_USER_INCLUDE"));
    }
    append(words, {"-D" + hook_variable + "=" + hook, "-DFLAKECOV_WRAPPER=" + wrapper()});
    return words;
  }

  const Settings& settings_;
  const StateFolder state_;
};

}  // namespace

std::unique_ptr<BuildSystem> open_cmake(const Settings& settings, const StateFolder& state) {
  if (!fs::exists(settings.source_dir / "CMakeLists.txt")) return nullptr;
  return std::make_unique<CMake>(settings, state);
}

}  // namespace flakecov
