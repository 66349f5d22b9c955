#pragma once

#include "cli/build_report.h"
#include "cli/open_project.h"
#include "cli/options/common_options.h"
#include "cli/subcommand.h"

namespace flakecov {

// Builds the project and runs no test. `build` and `diff` differ only in what they show.
class BuildingCommand : public Subcommand {
 public:
  void declare(Options& options) override {
    add_build_options(options, settings);
    add_json_option(options, json_);
  }

  bool defers_interrupts() const override { return true; }

  int run(Terminal& terminal) override {
    const BuiltProject project = OpenProject(settings).workspace.build();
    show(terminal, project);
    write_output(json_, build_as_json(project, settings));
    return 0;
  }

 protected:
  virtual void show(Terminal& terminal, const BuiltProject& project) const = 0;

 private:
  fs::path json_;
};

}  // namespace flakecov
