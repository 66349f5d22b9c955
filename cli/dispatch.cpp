#include "cli/dispatch.h"

#include <algorithm>

#include "cli/help/help.h"
#include "cli/options/command_line.h"
#include "cli/options/settings_file.h"
#include "cli/places.h"
#include "cli/spelling.h"
#include "runner/build/own_folders.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/process.h"
#include "support/secrets.h"

namespace flakecov {
namespace {

bool asks_for_help(const std::string& word) { return word == "--help" || word == "-h"; }

// Takes the command's name out of the words. Options may stand before it.
DeclaredCommand& take_command(Commands& commands, Words& words) {
  Words names;
  for (const DeclaredCommand& command : commands) names.push_back(command.name);
  const auto last = words[0].starts_with('-') ? words.end() : words.begin() + 1;
  const auto word = std::find_first_of(words.begin(), last, names.begin(), names.end());
  if (word == last) {
    const std::string hint = words[0].starts_with('-') ? "" : " Did you mean " + nearest_word(words[0], names) + "?";
    throw Error("unknown command '" + words[0] + "'." + hint + " See: flakecov --help");
  }
  DeclaredCommand& command = *std::ranges::find(commands, *word, &DeclaredCommand::name);
  words.erase(word);
  return command;
}

std::vector<const Option*> options_of_all(const Commands& commands) {
  std::vector<const Option*> all;
  for (const DeclaredCommand& command : commands) {
    for (const Option& option : command.options.all()) all.push_back(&option);
  }
  return all;
}

void apply_typed(const Option& option, const Words& values, const fs::path& here) {
  try {
    for (const std::string& value : values) option.apply(value, here);
  } catch (const Error& error) {
    throw Error((option.placement == Placement::named ? "--" + option.name : option.value_name) + ": " + error.what());
  }
}

// The command line overrides flakecov.toml, which overrides the defaults.
void fill_settings(const Commands& commands, DeclaredCommand& chosen, const GivenValues& given) {
  Settings& settings = chosen.command->settings;
  const fs::path here = real_path(fs::current_path());
  settings.root = find_root(here);
  const bool reads_file = chosen.command->reads_settings_file();
  const SettingsFile file(reads_file ? settings.root / "flakecov.toml" : fs::path(), options_of_all(commands));
  for (const Option& option : chosen.options.all()) {
    const bool typed = given.contains(option.name);
    const Words values = typed ? given.at(option.name) : file.apply(option);
    if (typed) apply_typed(option, values, here);
    if (values.empty() && option.is_required) {
      throw Error(option.synopsis() + " is missing. Usage: " + usage_line(chosen));
    }
    if (values.empty() || !option.is_output) continue;
    const fs::path folder = typed ? here : settings.root;
    settings.outputs.push_back(values[0] == "-" ? "-" : (folder / values[0]).lexically_normal());
  }
  for (const Words& words : {settings.configure_args, settings.build_args, settings.test_args, settings.test_command}) {
    note_secrets(words);
  }
  for (const std::string& command : {settings.build_command, settings.reset_command, settings.health_command}) {
    note_secrets(split(command, ' '));
  }
  complete_places(settings, here,
                  given.contains("build") || (given.contains("test") && settings.build_command.empty()));
}

}  // namespace

int dispatch(Words words) {
  Commands commands = declare_commands();
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  if (words.empty()) {
    Terminal(stderr).raw(overview_text(commands));
    return static_cast<int>(ExitStatus::usage);
  }
  if (words[0] == "--version" || words[0] == "help" || asks_for_help(words[0])) {
    write_output("-", words[0] == "--version" ? "flakecov " + std::string(version()) + "\n" : overview_text(commands));
    return 0;
  }
  DeclaredCommand& chosen = take_command(commands, words);
  if (std::any_of(words.begin(), std::ranges::find(words, "--"), asks_for_help)) {
    write_output("-", help_text(chosen));
    return 0;
  }

  fill_settings(commands, chosen, parse_command_line(chosen.options, words));
  Settings& settings = chosen.command->settings;
  for (const fs::path& output : settings.outputs) check_output(output, settings);
  // Text for people gives way to a report on standard output.
  const auto is_standard_output = [](const fs::path& path) { return path == "-" || path == "/dev/stdout"; };
  Terminal terminal(std::erase_if(settings.outputs, is_standard_output) > 0 ? stderr : stdout);
  if (chosen.command->defers_interrupts()) defer_interrupts();
  try {
    return chosen.command->run(terminal);
  } catch (const BuildFolderMoved&) {
    settings.build_dir = real_path(settings.build_dir);
    return chosen.command->run(terminal);
  }
}

}  // namespace flakecov
