#include "runner/build/systems/build_system.h"

#include "support/error.h"

namespace flakecov {
namespace {

std::string compiler_version(const char* variable, const std::string& usual) {
  const std::string chosen = environment_value(variable);
  const ProcessResult result =
      run_process({{"sh", "-c", (chosen.empty() ? usual : chosen) + " --version"}, {}, {{"LC_ALL", "C"}}});
  const Words lines = split(result.output, '\n');
  if (!result.ok() || lines.empty()) return "none";
  // GCC begins with the name that it was called by.
  const std::string& line = lines.front();
  return contains(line, "clang") || !contains(line, " (") ? line : "GCC" + line.substr(line.find(" ("));
}

}  // namespace

std::unique_ptr<BuildSystem> open_build_system(const Settings& settings, const StateFolder& state) {
#define FLAKECOV_BUILD_SYSTEM(name) \
  if (auto system = open_##name(settings, state)) return system;
#include "runner/build/systems/list.def"
#undef FLAKECOV_BUILD_SYSTEM
  throw Error("there is no CMakeLists.txt or meson.build in " + settings.source_dir.string() +
              ". For another build system, say how to build and test: flakecov run --build 'make' -- make check");
}

std::string usual_compilers() {
  const std::string c = compiler_version("CC", "cc");
  const std::string cxx = compiler_version("CXX", "c++");
  return c == cxx ? c : c + " and " + cxx;
}

void require_program(const std::string& name) {
  if (!find_program(name)) throw Error("this project needs " + name + ", which is not on PATH");
}

}  // namespace flakecov
