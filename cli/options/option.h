// Each setting is described once, here. The command line, flakecov.toml, --help, the man page and shell completion are
// all made from these descriptions.
//
//   options.add("runs", runs_, "N", "Repeat each test N times").at_least(1).in_section("stress");
#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <optional>

#include "support/files.h"
#include "support/text.h"

namespace flakecov {

enum class ValueType { flag, integer, number, text, path };

enum class Placement {
  named,       // --name VALUE
  positional,  // VALUE
  trailing,    // -- WORD...
};

struct Option {
  std::string name;        // without dashes
  std::string value_name;  // such as FILE
  std::string help;
  ValueType type = ValueType::text;
  // Called for each value, which is by then known to fit the type, the range and the choices. A path is absolute. May
  // throw an Error that says what was expected; the caller adds which option it was.
  std::function<void(const std::string&)> set;

  std::string key = name;  // in flakecov.toml; empty if it has none
  Placement placement = Placement::named;
  char letter = 0;
  bool is_list = false;  // if given on the command line, it replaces the file's list
  bool is_required = false;
  bool is_output = false;
  Words choices;
  double least = 0;
  double most = std::numeric_limits<int>::max();

  Option& with_letter(char value) { return letter = value, *this; }
  Option& of_type(ValueType value) { return type = value, *this; }
  Option& one_of(Words values) { return choices = std::move(values), *this; }
  Option& at_least(double value) { return least = value, *this; }
  Option& at_most(double value) { return most = value, *this; }
  Option& repeatable() { return is_list = true, *this; }
  Option& required() { return is_required = true, *this; }
  // A file that the command writes. It is no part of the change, and "-" is standard output.
  Option& output() { return is_output = true, *this; }
  Option& keyed(std::string value) { return key = std::move(value), *this; }
  Option& in_section(const std::string& section) { return keyed(section + "." + name); }
  Option& command_line_only() { return keyed(""); }
  Option& positional() { return placement = Placement::positional, command_line_only(); }
  Option& trailing() { return placement = Placement::trailing, *this; }

  // Checks one value as the user wrote it, and passes it to `set`. A relative path starts at `folder`.
  void apply(const std::string& value, const fs::path& folder) const;
  // "--runs N", "FILE..." or "-- COMMAND...".
  std::string synopsis() const;
};

// The options of one command. The type of the variable decides the type of the option.
class Options {
 public:
  using Setter = std::function<void(const std::string&)>;

  Option& flag(const std::string& name, bool& target, const std::string& help);
  Option& add(const std::string& name, int& target, const std::string& value_name, const std::string& help);
  Option& add(const std::string& name, std::optional<int>& target, const std::string& value_name,
              const std::string& help);
  Option& add(const std::string& name, double& target, const std::string& value_name, const std::string& help);
  Option& add(const std::string& name, std::string& target, const std::string& value_name, const std::string& help);
  Option& add(const std::string& name, fs::path& target, const std::string& value_name, const std::string& help);
  Option& add(const std::string& name, Words& target, const std::string& value_name, const std::string& help);
  Option& add(const std::string& name, std::vector<fs::path>& target, const std::string& value_name,
              const std::string& help);
  // For a value with a syntax of its own.
  Option& custom(const std::string& name, const Setter& set, const std::string& value_name, const std::string& help);

  const std::deque<Option>& all() const { return options_; }

 private:
  std::deque<Option> options_;
};

// Empty unless all of the text is a number.
std::optional<int> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

}  // namespace flakecov
