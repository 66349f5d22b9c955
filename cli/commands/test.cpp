#include "cli/judging_command.h"
#include "support/error.h"

namespace flakecov {
namespace {

class TestCommand : public JudgingCommand {
  CommandHelp help() const override {
    return {"Run and judge the tests of an earlier build: the second half of run",
            "The sources must be as they were for `flakecov build`. The options for building are accepted, so that "
            "both halves can share them, but the base and the probes are those of the build.",
            {{"flakecov test --shard 2/4", "Run a quarter of the tests"},
             {"flakecov test -- make check", "Test what `flakecov build --build make` built"}}};
  }

  BuiltProject obtain_build(Workspace& workspace) override {
    BuiltProject project = workspace.load();
    if (!settings.base.empty() && Repository(settings.root).resolve(settings.base) != project.base) {
      throw Error("this build was made for another base. Run: " +
                  shell_join({"flakecov", "build", "--base", settings.base}));
    }
    project.trust_base = project.trust_base || settings.trust_base;
    return project;
  }
};

}  // namespace

std::unique_ptr<Subcommand> make_test_command() { return std::make_unique<TestCommand>(); }

}  // namespace flakecov
