// flakecov-cc: stands in front of the user's compiler. Outside a flakecov build it only runs that compiler.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "instrument/wrapper/build_step.h"
#include "support/installation.h"

namespace flakecov {
namespace {

constexpr const char* own_name = "flakecov-cc";
constexpr const char* nested_variable = "FLAKECOV_WRAPPED";
constexpr const char* trace_variable = "FLAKECOV_TRACE";

Words wrapped_words(int argc, char** argv) {
  Words words(argv, argv + argc);
  words.front() = fs::path(words.front()).filename();
  // A project may name us as its launcher in a build where we already are one.
  const auto options = std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('-'); });
  words.erase(std::remove_if(words.begin(), options, [](const fs::path& word) { return word.filename() == own_name; }),
              options);
  return words;
}

// We may have been found on PATH under the name of the program that we are to run.
void step_aside(std::string& program, const StateFolder& state) {
  Words folders = split(environment_value("PATH"), ':');
  if (std::erase(folders, state.shims().string()) > 0) setenv("PATH", join(folders, ":").c_str(), 1);
  if (contains(program, "/")) return;
  bool met_self = false;
  for (const std::string& folder : folders) {
    const auto candidate = find_program(folder + "/" + program);
    std::error_code ignored;
    if (!candidate) continue;
    if (!fs::equivalent(*candidate, "/proc/self/exe", ignored)) {
      if (met_self) program = *candidate;
      return;
    }
    met_self = true;
  }
  if (met_self) throw std::runtime_error("the only " + program + " on PATH is this wrapper");
}

// A cache in front of us is kept from ever hitting through CCACHE_EXTRAFILES. One behind us must not be.
void restore_cache_settings(const StateFolder& state) {
  Words files = split(environment_value("CCACHE_EXTRAFILES"), ':');
  if (std::erase_if(files, [&](const std::string& file) { return is_within(file, state.path()); }) == 0) return;
  files.empty() ? unsetenv("CCACHE_EXTRAFILES") : setenv("CCACHE_EXTRAFILES", join(files, ":").c_str(), 1);
}

// Under a command such as `make check`, building is no part of any test: the probes tell what a changed source does.
// A compile that fails may be the test itself, so that one is repeated where the trace sees it.
int build_out_of_sight(const Words& words) {
  Words again{installed_program(own_name)};
  append(again, words);
  if (!environment_value(watched_build_variable).empty()) {
    setenv(trace_variable, "", 1);
    die_if_interrupted();
    become(again);
  }
  const int status = run_process({again, {}, {{trace_variable, ""}}}, {.capture = Capture::nothing}).exit_code;
  if (status != 0) run_process({words, {}, {{nested_variable, "1"}}});
  return status;
}

int wrap(Words words) {
  const StateFolder state(environment_value(session_variable));
  step_aside(words.front(), state);
  if (!state.path().empty() && environment_value(nested_variable).empty()) {
    restore_cache_settings(state);
    const bool is_traced = !environment_value(trace_variable).empty();
    if (const auto command = CompilerCommand::parse(words, fs::current_path())) {
      defer_interrupts();
      if (is_traced) return build_out_of_sight(words);
      setenv(nested_variable, "1", 1);
      if (const auto status = run_build_step(*command, state)) return *status;
    } else if (is_traced && std::ranges::count(archiver_names, fs::path(words.front()).filename().native()) > 0) {
      setenv(trace_variable, "", 1);
    }
  }
  die_if_interrupted();
  become(words);
  std::fprintf(stderr, "%s: cannot run %s: %s\n", own_name, words.front().c_str(), std::strerror(errno));
  return 127;
}

}  // namespace
}  // namespace flakecov

int main(int argc, char** argv) try {
  using namespace flakecov;
  const Words words = wrapped_words(argc, argv);
  if (words.empty() || words.front().starts_with('-')) {
    const bool asked = words == Words{"--help"} || words == Words{"--version"};
    std::fprintf(asked ? stdout : stderr,
                 "%s %s\nusage: %s [LAUNCHER] COMPILER ARGS...\n"
                 "Runs the compiler. Inside a flakecov build it also puts probes into changed code.\n",
                 own_name, std::string(version()).c_str(), own_name);
    return asked ? 0 : 2;
  }
  const int status = wrap(words);
  die_if_interrupted();
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "flakecov-cc: %s\n", error.what());
  return 2;
}
