#include "cli/doctor/checks.h"

#include <algorithm>

#include "analyzer/reports/digest.h"
#include "analyzer/reports/printable.h"
#include "analyzer/store.h"
#include "cli/places.h"
#include "diffcov/repository.h"
#include "instrument/records/pass_job.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/process.h"

namespace flakecov {
namespace {

struct Finding {
  Health health;
  std::string text;
  std::string remedy;
};

Finding check_installation(const Settings& /*settings*/) {
  for (const fs::path& part :
       {installed_program("flakecov-cc"), installed_helper("flakecov-runtime.o"), installed_helper("flakecov-bounds.o"),
        installed_helper("flakecov-watcher.so"), installed_helper("flakecov-launch"),
        installed_helper("libflakecov-redirect.so"), installed_data("listeners")}) {
    if (!fs::exists(part)) return {Health::problem, part.string() + " is missing", "Install flakecov again."};
  }
  if (!can_run_pass()) {
    return {Health::warning, "Clang's libraries are missing, so whole functions are probed",
            "Install the LLVM that flakecov was built with."};
  }
  return {Health::ok, "flakecov " + std::string(version()) + " is complete"};
}

Finding check_repository(const Settings& settings) {
  const Repository repository(settings.root);
  std::vector<fs::path> own = settings.outputs;
  own.insert(own.end(), {settings.build_dir, settings.store});
  const auto edited = repository.changes_since(repository.head(), own).files;
  const std::string place = repository.root().string() + " at " + short_commit(repository.head());
  if (edited.empty()) return {Health::ok, place + (repository.is_shallow() ? ", a shallow clone" : "")};
  return {Health::warning, place + " has " + counted(edited.size(), "uncommitted file") + ", such as " + edited[0].path,
          "A run with such files is judged, but never becomes a base. Commit or ignore them to record one."};
}

Finding check_build_system(const Settings& settings) {
  if (!settings.build_command.empty()) return {Health::ok, "your own command: " + settings.build_command};
  const bool cmake = fs::exists(settings.source_dir / "CMakeLists.txt");
  if (!cmake && !fs::exists(settings.source_dir / "meson.build")) {
    return {Health::problem, settings.source_dir.string() + " has no CMakeLists.txt or meson.build",
            "Give your commands, as in: flakecov run --build 'make -j8' -- make check"};
  }
  for (const std::string& tool : cmake ? Words{"cmake", "ctest"} : Words{"meson", "ninja"}) {
    if (!find_program(tool)) return {Health::problem, tool + " is not on PATH", "Install it."};
  }
  return {Health::ok, (cmake ? "CMake, in " : "Meson, in ") + settings.source_dir.string()};
}

Finding check_compiler(const char* variable, const std::string& fallback, const std::string& language) {
  const std::string chosen = environment_value(variable);
  const std::string compiler = chosen.empty() ? fallback : chosen;
  const std::string remedy = "Install GCC or Clang, or name one in " + std::string(variable) + ".";
  const ProcessResult macros = run_process({{"sh", "-c", compiler + " -x " + language + " -E -dM /dev/null"}});
  // A project may need only one of the two languages.
  const Health failure = chosen.empty() ? Health::warning : Health::problem;
  if (!macros.ok()) return {failure, compiler + " does not run: " + first_lines(macros.output, 1), remedy};
  if (!contains(macros.output, "__GNUC__")) return {failure, compiler + " is neither GCC nor Clang", remedy};
  const Words banner = split(run_process({{"sh", "-c", compiler + " --version"}}).output, '\n');
  return {Health::ok, banner.empty() ? compiler : banner[0]};
}

Finding check_store(const Settings& settings) {
  check_output(settings.store, {});
  if (!fs::exists(settings.store)) return {Health::ok, "the first run will make " + settings.store.string()};
  return {Health::ok, settings.store.string() + " holds " + counted(Store(settings.store).runs().size(), "run")};
}

Finding check_base(const Settings& settings) {
  const Repository repository(settings.root);
  std::map<std::string, std::set<std::string>> configurations;  // by commit
  if (fs::exists(settings.store)) {
    const Store store(settings.store);
    std::set<std::string> known;
    for (const StoredRun& stored : store.runs()) known.insert(stored.run.configuration);
    for (const std::string& configuration : known) {
      for (const std::string& commit : store.base_commits(configuration)) configurations[commit].insert(configuration);
    }
  }
  const auto results_at = [&](const std::string& commit) {
    return short_commit(commit) + " has results for " +
           join({configurations[commit].begin(), configurations[commit].end()}, "; ");
  };
  if (!settings.base.empty()) {
    const std::string base = repository.resolve(settings.base);
    if (configurations.contains(base)) return {Health::ok, results_at(base)};
    if (settings.trust_base) return {Health::ok, short_commit(base) + " is trusted to be green"};
    return {Health::warning, short_commit(base) + " has no results, so every failure will block",
            "Run flakecov on that commit, or add --trust-base if its tests pass."};
  }
  Finding finding{Health::warning, "no ancestor has results, so every failure will block",
                  "Run `flakecov run` on a clean commit, or pass --base REV --trust-base."};
  if (configurations.empty()) return finding;
  if (repository.is_shallow()) finding.remedy = "This clone is shallow. Run: git fetch --deepen=100";
  repository.walk_ancestors(repository.head(), [&](const std::string& commit, int distance) {
    if (!configurations.contains(commit)) return true;
    finding = {Health::ok,
               results_at(commit) + (distance == 0 ? " (HEAD)" : " (" + counted(distance, "commit") + " back)")};
    return false;
  });
  return finding;
}

// The build decides by the headers that the compiler really read. Before a build, #include lines have to do.
Finding check_frameworks(const Settings& settings) {
  const std::vector<std::pair<std::string, Words>> signs = {
      {"GoogleTest", {"gtest.h", "gmock.h"}},
      {"Catch2", {"catch.hpp", "catch2/", "catch_amalgamated.hpp"}},
      {"doctest", {"doctest.h"}},
      {"Boost.Test", {"boost/test/"}},
      {"flakecov.h", {"flakecov.h"}}};
  std::set<std::string> found;
  const auto on_line = [&](std::string_view line) {
    for (const auto& [name, headers] : signs) {
      const auto is_named = [&](const std::string& header) { return contains(line, header); };
      if (trim(line).starts_with('#') && std::ranges::any_of(headers, is_named)) found.insert(name);
    }
  };
  run_process({{"git", "grep", "-hIF", "--no-color", "--no-line-number", "include"}, settings.source_dir},
              {.on_line = on_line, .output_limit = 0});
  if (!found.empty())
    return {Health::ok, join({found.begin(), found.end()}, ", ") + ": each case gets its own verdict"};
  return {Health::warning,
          "no source includes GoogleTest, Catch2, doctest or Boost.Test, so each program gets one verdict",
          "For a verdict on each case, mark where cases start and end with flakecov.h."};
}

}  // namespace

std::vector<Diagnosis> diagnose(const Settings& settings) {
  std::vector<Diagnosis> diagnoses;
  const auto examine = [&](const std::string& topic, Finding (*check)(const Settings&)) {
    Finding finding;
    try {
      finding = check(settings);
    } catch (const Error& error) {
      finding = {Health::problem, error.what()};
    }
    diagnoses.push_back({topic, finding.health, finding.text, finding.remedy});
    return finding.health != Health::problem;
  };
  examine("installation", check_installation);
  const bool has_repository = examine("repository", check_repository);
  examine("build system", check_build_system);
  examine("C compiler", [](const Settings&) { return check_compiler("CC", "cc", "c"); });
  examine("C++ compiler", [](const Settings&) { return check_compiler("CXX", "c++", "c++"); });
  if (examine("store", check_store) && has_repository) examine("base", check_base);
  if (has_repository) examine("frameworks", check_frameworks);
  return diagnoses;
}

}  // namespace flakecov
