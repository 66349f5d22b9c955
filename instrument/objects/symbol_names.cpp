#include "instrument/objects/symbol_names.h"

#include <cxxabi.h>

#include <map>
#include <memory>

#include "support/text.h"

namespace flakecov {
namespace {

// GCC names a unit's initialiser after its first function.
constexpr std::string_view initialiser_prefix = "_GLOBAL__sub_I_";

std::string_view without_number(std::string_view name) {
  if (name.starts_with(initialiser_prefix)) return initialiser_prefix;
  const size_t last = name.find_last_not_of("0123456789");
  return last != std::string_view::npos && name[last] == '.' ? name.substr(0, last) : name;
}

}  // namespace

std::string group_name(const Object& object, const Section& section) {
  return section.group == 0 ? "" : object.symbols[object.sections[section.group].header.sh_info].name;
}

std::vector<std::string> stable_names(const Object& object) {
  std::vector<std::string> names;
  std::map<std::string, size_t> namesakes;
  for (const Symbol& symbol : object.symbols) {
    if (!symbol.is_local() || symbol.type() == STT_SECTION || symbol.type() == STT_NOTYPE) {
      names.push_back(symbol.name);
      continue;
    }
    std::string name(without_number(symbol.name));
    if (symbol.is_function()) name += " " + group_name(object, object.sections[symbol.section]);
    names.push_back(name + " " + std::to_string(namesakes[name]++));
  }
  return names;
}

std::string portable_name(std::string_view symbol) {
  if (starts_with_any(symbol, {"_GLOBAL__", "__cxx_global_", "__tcf_", "__tls_init",
                               "_Z41__static_initialization_and_destruction_0"})) {
    return start_up_name;
  }
  if (symbol.starts_with("_Z") && (contains(symbol, "$_") || contains(symbol, "Ul"))) return lambda_name;
  return std::string(symbol.substr(0, symbol.find('.')));
}

std::string readable_name(const std::string& symbol) {
  constexpr size_t longest = 100;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
  const std::string name = demangled != nullptr ? demangled.get() : symbol;
  return "`" + (name.size() > longest ? name.substr(0, longest) + "..." : name) + "`";
}

}  // namespace flakecov
