#include "cli/options/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/spelling.h"
#include "support/error.h"

namespace flakecov {
namespace {

CLI::Option* declare_to_parser(CLI::App& parser, const Option& option, bool has_positionals) {
  const bool positional = option.placement == Placement::positional;
  std::string names = positional ? option.value_name : "--" + option.name;
  if (option.letter != 0) names += std::string(",-") + option.letter;
  if (option.type == ValueType::flag) return parser.add_flag(names + ",--no-" + option.name + "{false}");
  CLI::Option* added = parser.add_option(names)->type_name(option.value_name);
  // "--vary cpu heap" is clear, but after "--test-arg -R" the next word may be ours.
  const bool takes_several = option.is_list && (positional || (!option.choices.empty() && !has_positionals));
  if (takes_several) added->expected(1, -1)->allow_extra_args();
  return added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

[[noreturn]] void refuse_word(const std::string& word, const Options& options) {
  Words names = {"--help"};
  std::string hint;
  for (const Option& option : options.all()) {
    if (option.placement == Placement::named) names.push_back("--" + option.name);
    if (option.placement == Placement::trailing) hint = ". A test command goes after --";
  }
  if (!word.starts_with('-')) throw Error("unexpected argument '" + word + "'" + hint);
  const std::string name = word.substr(0, word.find('='));
  throw Error("unknown option " + name + ". Did you mean " + nearest_word(name, names) + "?");
}

}  // namespace

GivenValues parse_command_line(const Options& options, Words words) {
  GivenValues given;
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  const bool has_positionals = std::ranges::count(options.all(), Placement::positional, &Option::placement) > 0;
  std::map<const Option*, const CLI::Option*> declared;
  for (const Option& option : options.all()) {
    if (option.placement != Placement::trailing) {
      declared[&option] = declare_to_parser(parser, option, has_positionals);
    } else if (const auto dashes = std::ranges::find(words, "--"); dashes != words.end()) {
      if (dashes + 1 == words.end()) throw Error("a command must follow --");
      given[option.name].assign(dashes + 1, words.end());
      words.erase(dashes, words.end());
    }
  }

  std::ranges::reverse(words);
  try {
    parser.parse(words);
  } catch (const CLI::ParseError& error) {
    throw Error(error.what());
  }
  for (const std::string& word : parser.remaining()) {
    if (word != "--") refuse_word(word, options);
  }
  for (const auto& [option, parsed] : declared) {
    const Words& values = parsed->results();
    if (!values.empty()) given[option->name] = option->is_list ? values : Words{values.back()};
  }
  return given;
}

}  // namespace flakecov
