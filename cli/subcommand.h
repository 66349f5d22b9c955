// To add a command: write one file in commands/, and add its line to commands/list.def. commands/completion.cpp is a
// short example.
#pragma once

#include <memory>

#include "cli/options/option.h"
#include "cli/terminal/terminal.h"
#include "runner/settings.h"

namespace flakecov {

struct CommandHelp {
  std::string summary;                                        // one line, without a full stop
  std::string description;                                    // paragraphs, parted by '\n'; they are wrapped when shown
  std::vector<std::pair<std::string, std::string>> examples;  // a command, and what it does
};

class Subcommand {
 public:
  virtual ~Subcommand() = default;

  virtual CommandHelp help() const = 0;
  // Binds options to members. Every command also gets --build-dir and --store.
  virtual void declare(Options& options) = 0;
  // Returns the exit status, or throws an Error.
  virtual int run(Terminal& terminal) = 0;

  // Whether Ctrl-C waits until run() has returned. If so, run() must look at pending_interrupt().
  virtual bool defers_interrupts() const { return false; }
  virtual bool reads_settings_file() const { return true; }

  // Complete when run() starts. Outside a repository, the root is the current folder.
  Settings settings;
};

// A command with its name and its options.
struct DeclaredCommand {
  std::string name;
  std::unique_ptr<Subcommand> command;
  Options options;
};

// New objects at each call, in the order of --help.
std::vector<DeclaredCommand> declare_commands();

}  // namespace flakecov
