#include "runner/suite/ctest/variables.h"

#include "runner/suite/ctest/cmake_code.h"

namespace flakecov {
namespace {

std::map<std::string, std::string> printed_variables(const fs::path& file) {
  std::map<std::string, std::string> variables;
  for (const std::string& assignment : split(try_read_file(file).value_or(""), '\0')) {
    const size_t equals = assignment.find('=');
    variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return variables;
}

}  // namespace

void SharedVariables::add(const SharedVariables& later) {
  for (const auto& [name, value] : later.values) values[name] = value;
  for (const auto& [name, value] : later.compared) {
    const auto [earlier, is_new] = compared.try_emplace(name, value);
    if (!is_new) earlier->second = replace_all(value, inherited_value(name), earlier->second);
  }
}

fs::path environment_printer() { return fs::absolute(find_program("env").value_or("/usr/bin/env")); }

// CMake code cannot enumerate the environment.
std::string watch_variables(const std::string& code, const fs::path& folder) {
  const auto print_to = [&](const char* name) {
    return "execute_process(COMMAND " + cmake_quoted(environment_printer()) + " -0 OUTPUT_FILE " +
           cmake_quoted(folder / name) + ")\n";
  };
  return print_to("variables-before") + code + print_to("variables-after");
}

SharedVariables variables_set(const fs::path& folder) {
  auto before = printed_variables(folder / "variables-before");
  SharedVariables set;
  for (const auto& [name, value] : printed_variables(folder / "variables-after")) {
    const auto old = before.extract(name);
    if (old && old.mapped() == value) continue;
    set.values[name] = value;
    set.compared[name] = old && !old.mapped().empty() ? replace_all(value, old.mapped(), inherited_value(name)) : value;
  }
  for (const auto& [name, value] : before) {
    set.values[name] = std::nullopt;
    set.compared[name] = "$unset{}";
  }
  return set;
}

}  // namespace flakecov
