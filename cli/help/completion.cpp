#include <fmt/core.h>

#include "cli/help/help.h"

namespace flakecov {
namespace {

std::string shell_word(const std::string& text) { return shell_join({text}); }

std::string bash_offer(const Words& words) {
  return "mapfile -t COMPREPLY < <(compgen -W " + shell_word(join(words, " ")) + " -- \"$current\")";
}

// With no reply, bash offers files.
std::string bash_case(const DeclaredCommand& command) {
  Words names = {"--help"};
  Words positional_choices;
  std::string values;
  for (const Option& option : command.options.all()) {
    if (option.placement == Placement::positional && positional_choices.empty()) positional_choices = option.choices;
    if (option.placement != Placement::named) continue;
    names.push_back("--" + option.name);
    if (option.type == ValueType::flag) continue;
    values +=
        fmt::format("        --{}) {} ;;\n", option.name, option.choices.empty() ? ":" : bash_offer(option.choices));
  }
  return fmt::format(
      "    {})\n      case $previous in\n{}        *) if [[ $current == -* ]]; then {}; else {}; fi ;;\n      esac "
      ";;\n",
      command.name, values, bash_offer(names), bash_offer(positional_choices));
}

std::string zsh_specification(const Option& option) {
  const std::string action = !option.choices.empty()          ? "(" + join(option.choices, " ") + ")"
                             : option.type == ValueType::path ? "_files"
                                                              : " ";
  const std::string value = option.type == ValueType::flag ? "" : ":" + option.name + ":" + action;
  const std::string repeats = option.is_list ? "*" : "";
  if (option.placement != Placement::named) return repeats + value;
  const std::string help = replace_all(replace_all(option.help, "[", "\\["), "]", "\\]");
  return repeats + "--" + option.name + "[" + help + "]" + value;
}

}  // namespace

std::string bash_completion(const Commands& commands) {
  Words names = {"--help", "--version"};
  std::string cases;
  for (const DeclaredCommand& command : commands) {
    names.push_back(command.name);
    cases += bash_case(command);
  }
  return "_flakecov() {\n  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}\n"
         "  COMPREPLY=()\n  if ((COMP_CWORD == 1)); then\n    " +
         bash_offer(names) + "\n    return\n  fi\n  case ${COMP_WORDS[1]} in\n" + cases +
         "  esac\n}\ncomplete -o default -F _flakecov flakecov\n";
}

std::string zsh_completion(const Commands& commands) {
  Words summaries;
  std::string cases;
  for (const DeclaredCommand& command : commands) {
    summaries.push_back(command.name + ":" + command.command->help().summary);
    cases += "  " + command.name + ") _arguments -S";
    for (const Option& option : command.options.all()) cases += " \\\n    " + shell_word(zsh_specification(option));
    cases += " ;;\n";
  }
  return "#compdef flakecov\nif ((CURRENT == 2)); then\n  local -a subcommands=(" + shell_join(summaries) +
         ")\n  _describe command subcommands\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n" + cases +
         "esac\n";
}

std::string fish_completion(const Commands& commands) {
  std::string script;
  const auto add = [&](const Words& words) { script += "complete -c flakecov " + shell_join(words) + "\n"; };
  for (const DeclaredCommand& command : commands) {
    add({"-n", "__fish_use_subcommand", "-f", "-a", command.name, "-d", command.command->help().summary});
    for (const Option& option : command.options.all()) {
      const bool named = option.placement == Placement::named;
      Words words = {"-n", "__fish_seen_subcommand_from " + command.name, "-d", option.help};
      if (named) words.insert(words.end(), {"-l", option.name});
      if (named && option.type != ValueType::flag) words.emplace_back(option.type == ValueType::path ? "-r" : "-x");
      if (!option.choices.empty()) words.insert(words.end(), {"-f", "-a", join(option.choices, " ")});
      if (named || !option.choices.empty()) add(words);
    }
  }
  return script;
}

}  // namespace flakecov
