#include "cli/judging_command.h"

namespace flakecov {
namespace {

class RunCommand : public JudgingCommand {
  CommandHelp help() const override {
    return {"Build the project, run its tests and judge each failure",
            "A CMake or Meson project needs no set-up. For any other, give the build and test commands. The base is "
            "the nearest ancestor with stored results; the first run has none, and only records.\n"
            "flakecov.toml, at the repository's root, can hold these settings. See `flakecov manual` for its keys.",
            {{"flakecov run", "Judge the work tree against the nearest commit with results"},
             {"flakecov run --base origin/main --trust-base", "The same with no stored results, if main is green"},
             {"flakecov run --build 'make -j8' -- make check", "Use Make"},
             {"flakecov run -DWITH_TLS=ON --test-arg=-LE --test-arg=slow", "Pass options to CMake and CTest"},
             {"flakecov run --report-only --junit tests.xml", "Report, and leave the exit status to the tests"}}};
  }

  BuiltProject obtain_build(Workspace& workspace) override { return workspace.build(); }
};

}  // namespace

std::unique_ptr<Subcommand> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace flakecov
