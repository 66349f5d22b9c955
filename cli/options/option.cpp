#include "cli/options/option.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/error.h"

namespace flakecov {
namespace {

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  Number value{};
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  return failure == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

void check_range(const Option& option, const std::string& value) {
  const bool whole = option.type == ValueType::integer;
  const std::optional<double> number = whole ? std::optional<double>(parse_integer(value)) : parse_number(value);
  if (number && *number >= option.least && *number <= option.most) return;
  const std::string range = option.most < std::numeric_limits<int>::max()
                                ? fmt::format("from {} to {}", option.least, option.most)
                                : fmt::format("of {} or more", option.least);
  throw Error(fmt::format("expected a {}number {}, not '{}'", whole ? "whole " : "", range, value));
}

}  // namespace

void Option::apply(const std::string& value, const fs::path& folder) const {
  if (!choices.empty()) {
    for (const std::string& choice : is_list && !value.empty() ? split(value, ',') : Words{value}) {
      if (std::ranges::find(choices, choice) == choices.end()) {
        throw Error(fmt::format("expected one of {}, not '{}'", join(choices, ", "), choice));
      }
      set(choice);
    }
  } else if (type == ValueType::path) {
    if (value.empty()) throw Error("expected a path, not an empty text");
    const fs::path path = (folder / value).lexically_normal();
    set(is_output && value == "-" ? value : (path.has_filename() ? path : path.parent_path()).string());
  } else {
    if (type == ValueType::integer || type == ValueType::number) check_range(*this, value);
    if (type == ValueType::flag && value != "true" && value != "false") {
      throw Error("expected true or false, not '" + value + "'");
    }
    set(value);
  }
}

std::string Option::synopsis() const {
  if (placement == Placement::trailing) return "-- " + value_name + "...";
  if (placement == Placement::positional) return value_name + (is_list ? "..." : "");
  return "--" + name + (type == ValueType::flag ? "" : " " + value_name);
}

Option& Options::custom(const std::string& name, const Setter& set, const std::string& value_name,
                        const std::string& help) {
  return options_.emplace_back(Option{.name = name, .value_name = value_name, .help = help, .set = set});
}

Option& Options::flag(const std::string& name, bool& target, const std::string& help) {
  const auto set = [&target](const std::string& value) { target = value == "true"; };
  return custom(name, set, "", help).of_type(ValueType::flag);
}

Option& Options::add(const std::string& name, int& target, const std::string& value_name, const std::string& help) {
  const auto set = [&target](const std::string& value) { target = *parse_integer(value); };
  return custom(name, set, value_name, help).of_type(ValueType::integer);
}

Option& Options::add(const std::string& name, std::optional<int>& target, const std::string& value_name,
                     const std::string& help) {
  const auto set = [&target](const std::string& value) { target = parse_integer(value); };
  return custom(name, set, value_name, help).of_type(ValueType::integer);
}

Option& Options::add(const std::string& name, double& target, const std::string& value_name, const std::string& help) {
  const auto set = [&target](const std::string& value) { target = *parse_number(value); };
  return custom(name, set, value_name, help).of_type(ValueType::number);
}

Option& Options::add(const std::string& name, std::string& target, const std::string& value_name,
                     const std::string& help) {
  return custom(name, [&target](const std::string& value) { target = value; }, value_name, help);
}

Option& Options::add(const std::string& name, fs::path& target, const std::string& value_name,
                     const std::string& help) {
  const auto set = [&target](const std::string& value) { target = value; };
  return custom(name, set, value_name, help).of_type(ValueType::path);
}

Option& Options::add(const std::string& name, Words& target, const std::string& value_name, const std::string& help) {
  return custom(name, [&target](const std::string& value) { target.push_back(value); }, value_name, help).repeatable();
}

Option& Options::add(const std::string& name, std::vector<fs::path>& target, const std::string& value_name,
                     const std::string& help) {
  const auto set = [&target](const std::string& value) { target.emplace_back(value); };
  return custom(name, set, value_name, help).of_type(ValueType::path).repeatable();
}

std::optional<int> parse_integer(std::string_view text) { return parse_whole_text<int>(text); }

std::optional<double> parse_number(std::string_view text) {
  const auto number = parse_whole_text<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

}  // namespace flakecov
