#include "cli/subcommand.h"

#include "cli/options/common_options.h"

namespace flakecov {

#define COMMAND(name) std::unique_ptr<Subcommand> make_##name##_command();
#include "cli/commands/list.def"
#undef COMMAND

std::vector<DeclaredCommand> declare_commands() {
  std::vector<DeclaredCommand> commands;
#define COMMAND(name) commands.push_back({#name, make_##name##_command()});
#include "cli/commands/list.def"
#undef COMMAND
  for (auto& [name, command, options] : commands) {
    command->declare(options);
    if (command->reads_settings_file()) add_location_options(options, command->settings);
  }
  return commands;
}

}  // namespace flakecov
