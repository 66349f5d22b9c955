// What users read about the commands, all made from their declarations.
#pragma once

#include "cli/subcommand.h"

namespace flakecov {

using Commands = std::vector<DeclaredCommand>;

extern const CommandHelp program_help;
extern const std::vector<std::pair<std::string, std::string>> exit_status_help;

// "flakecov explain [OPTIONS] TEST"
std::string usage_line(const DeclaredCommand& command);
// "-j, --jobs N"
std::string option_heading(const Option& option);
// Its help, with its choices and whether it repeats.
std::string option_description(const Option& option);

std::string overview_text(const Commands& commands);
std::string help_text(const DeclaredCommand& command);
std::string man_page(const Commands& commands);

std::string bash_completion(const Commands& commands);
std::string zsh_completion(const Commands& commands);
std::string fish_completion(const Commands& commands);

}  // namespace flakecov
