#include <fmt/core.h>

#include "cli/help/help.h"

namespace flakecov {
namespace {

constexpr size_t help_width = 100;

using Rows = std::vector<std::pair<std::string, std::string>>;

std::string two_columns(const std::string& title, const Rows& rows) {
  constexpr size_t widest_heading = 28;
  size_t column = 0;
  for (const auto& [heading, text] : rows) column = std::max(column, std::min(heading.size(), widest_heading) + 4);
  const std::string next_line = "\n" + std::string(column, ' ');
  std::string table = "\n" + title + ":\n";
  for (const auto& [heading, text] : rows) {
    table += heading.size() > widest_heading ? "  " + heading + next_line : fmt::format("  {:{}}", heading, column - 2);
    table += replace_all(wrapped(text, help_width - column), "\n", next_line) + "\n";
  }
  return rows.empty() ? "" : table;
}

std::string introduction(const CommandHelp& help, const std::string& usage) {
  std::string text = help.summary + ".\n\nUsage: " + usage + "\n";
  for (const std::string& paragraph : split(help.description, '\n'))
    text += "\n" + wrapped(paragraph, help_width) + "\n";
  return text;
}

std::string examples_text(const CommandHelp& help) {
  std::string text = help.examples.empty() ? "" : "\nExamples:\n";
  for (const auto& [command, purpose] : help.examples) text += "  " + command + "\n      " + purpose + "\n";
  return text;
}

}  // namespace

const CommandHelp program_help = {
    "Tell a flaky C or C++ test from a regression, with no rerun",
    "flakecov builds your project with probes in the code that changed since a base commit. A failure is flaky only if "
    "the test passed at the base, and this failing execution ran no changed code and read no changed input. Where "
    "evidence is missing, the failure blocks.",
    {{"flakecov run", "Build and test a CMake or Meson project, and judge its failures"},
     {"flakecov run --build 'make -j8' -- make check", "The same, with any other build and test command"},
     {"flakecov run --help", "Show the options of a command"}}};

const Rows exit_status_help = {{"0", "Nothing blocks"},
                               {"1", "A test blocks"},
                               {"2", "Wrong usage or set-up, or no tests found"},
                               {"3", "The build failed"},
                               {"4", "Only infrastructure failed"}};

std::string usage_line(const DeclaredCommand& command) {
  std::string named;
  std::string unnamed;
  for (const Option& option : command.options.all()) {
    if (option.placement != Placement::named) {
      unnamed += option.is_required ? " " + option.synopsis() : " [" + option.synopsis() + "]";
    } else {
      named = option.is_required     ? " " + option.synopsis() + named
              : named.ends_with("]") ? named
                                     : named + " [OPTIONS]";
    }
  }
  return "flakecov " + command.name + named + unnamed;
}

std::string option_heading(const Option& option) {
  return (option.letter != 0 ? fmt::format("-{}, ", option.letter) : "") + option.synopsis();
}

std::string option_description(const Option& option) {
  const std::string choices = option.choices.empty() ? "" : " [" + join(option.choices, ", ") + "]";
  return option.help + choices + (option.is_list && option.placement == Placement::named ? " (repeatable)" : "");
}

std::string overview_text(const Commands& commands) {
  Rows rows;
  for (const DeclaredCommand& command : commands) rows.emplace_back(command.name, command.command->help().summary);
  return introduction(program_help, "flakecov COMMAND [OPTIONS], or flakecov --version") +
         two_columns("Commands", rows) + two_columns("Exit status", exit_status_help) + examples_text(program_help);
}

std::string help_text(const DeclaredCommand& command) {
  Rows arguments;
  Rows named;
  for (const Option& option : command.options.all()) {
    Rows& rows = option.placement == Placement::named ? named : arguments;
    rows.emplace_back(option_heading(option), option_description(option));
  }
  const CommandHelp help = command.command->help();
  return introduction(help, usage_line(command)) + two_columns("Arguments", arguments) + two_columns("Options", named) +
         examples_text(help);
}

}  // namespace flakecov
