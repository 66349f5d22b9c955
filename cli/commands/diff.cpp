#include "cli/building_command.h"

namespace flakecov {
namespace {

class DiffCommand : public BuildingCommand {
  CommandHelp help() const override {
    return {"Show what changed since the base, and where the probes are",
            "Only the compiler can tell what an edit changes, so this builds the project first. It runs no test.",
            {{"flakecov diff --base HEAD~3", "Show what the last three commits and your edits change"}}};
  }

  void show(Terminal& terminal, const BuiltProject& project) const override {
    print_build(terminal, project, settings);
  }
};

}  // namespace

std::unique_ptr<Subcommand> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace flakecov
