#include "cli/help/help.h"

namespace flakecov {
namespace {

class CompletionCommand : public Subcommand {
  CommandHelp help() const override {
    return {"Print a script that completes flakecov's commands in a shell",
            "An installation already holds these scripts where the shells look for them.",
            {{"source <(flakecov completion bash)", "Turn completion on in this shell"}}};
  }

  void declare(Options& options) override {
    options.add("shell", shell_, "SHELL", "Your shell").positional().required().one_of({"bash", "zsh", "fish"});
  }

  bool reads_settings_file() const override { return false; }

  int run(Terminal& terminal) override {
    const auto write = shell_ == "bash" ? bash_completion : shell_ == "zsh" ? zsh_completion : fish_completion;
    terminal.raw(write(declare_commands()));
    return 0;
  }

  std::string shell_;
};

}  // namespace

std::unique_ptr<Subcommand> make_completion_command() { return std::make_unique<CompletionCommand>(); }

}  // namespace flakecov
