#include <fmt/core.h>

#include <set>

#include "cli/help/help.h"
#include "support/installation.h"

namespace flakecov {
namespace {

// One line of text. "\&" keeps a leading dot or quote from starting a request.
std::string roff(const std::string& text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq") + "\n";
}

std::string roff_item(const std::string& heading, const std::string& text) {
  return ".TP\n.B\n" + roff(heading) + roff(text);
}

std::string roff_prose(const CommandHelp& help) {
  std::string text;
  for (const std::string& paragraph : split(help.description, '\n')) text += ".PP\n" + roff(paragraph);
  for (const auto& [command, purpose] : help.examples) text += roff_item(command, purpose + ".");
  return text;
}

// An option that an earlier command has too is only named.
std::string roff_options(const Options& options, std::set<std::string>& described) {
  std::string text;
  Words repeated;
  for (const Option& option : options.all()) {
    if (!described.insert(option.name + option.help).second) {
      repeated.push_back(option.synopsis());
      continue;
    }
    const std::string key = option.key.empty() ? "" : " In flakecov.toml: " + option.key + ".";
    text += roff_item(option_heading(option), option_description(option) + "." + key);
  }
  return repeated.empty() ? text : text + ".PP\n" + roff("As above: " + join(repeated, ", ") + ".");
}

}  // namespace

std::string man_page(const Commands& commands) {
  std::string page = fmt::format(".TH FLAKECOV 1 \"\" \"flakecov {}\" \"User Commands\"\n.nh\n.ad l\n", version());
  page += ".SH NAME\nflakecov \\- " + program_help.summary + "\n.SH SYNOPSIS\n.nf\n";
  for (const DeclaredCommand& command : commands) page += roff(usage_line(command));
  page += ".fi\n.SH DESCRIPTION\n" + roff_prose(program_help) + ".SH COMMANDS\n";
  std::set<std::string> described;
  for (const DeclaredCommand& command : commands) {
    const CommandHelp help = command.command->help();
    page += ".SS " + command.name + "\n" + roff(help.summary + ".") + roff_prose(help) +
            roff_options(command.options, described);
  }
  page += ".SH EXIT STATUS\n";
  for (const auto& [status, meaning] : exit_status_help) page += roff_item(status, meaning + ".");
  return page + ".SH FILES\n" +
         roff_item("flakecov.toml", "Settings, at the repository's root. The command line overrides them.") +
         roff_item(".flakecov/", "The default build folder and store, at the repository's root.");
}

}  // namespace flakecov
