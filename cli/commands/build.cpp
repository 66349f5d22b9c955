#include <fmt/core.h>

#include "analyzer/reports/digest.h"
#include "analyzer/reports/printable.h"
#include "cli/building_command.h"

namespace flakecov {
namespace {

class BuildCommand : public BuildingCommand {
  CommandHelp help() const override {
    return {"Build the project with probes in the changed code: the first half of run",
            "`flakecov test` can then run here, or on another machine that has the checkout, the build folder and the "
            "store at the same paths.",
            {{"flakecov build && flakecov test", "The same as flakecov run"}}};
  }

  void show(Terminal& terminal, const BuiltProject& project) const override {
    for (const std::string& note : project.notes) terminal.paragraph("", note);
    terminal.line({base_sentence(project.base, project.base_distance)});
    terminal.line({fmt::format("Built in {:.1f} s, with {}. Next: flakecov test", project.seconds,
                               counted(project.probes.size(), "probe"))});
  }
};

}  // namespace

std::unique_ptr<Subcommand> make_build_command() { return std::make_unique<BuildCommand>(); }

}  // namespace flakecov
