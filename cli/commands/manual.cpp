#include "cli/help/help.h"

namespace flakecov {
namespace {

class ManualCommand : public Subcommand {
  CommandHelp help() const override {
    return {"Print the man page", "", {{"flakecov manual | man -l -", "Read it without installing it"}}};
  }

  void declare(Options& /*options*/) override {}

  bool reads_settings_file() const override { return false; }

  int run(Terminal& terminal) override {
    terminal.raw(man_page(declare_commands()));
    return 0;
  }
};

}  // namespace

std::unique_ptr<Subcommand> make_manual_command() { return std::make_unique<ManualCommand>(); }

}  // namespace flakecov
