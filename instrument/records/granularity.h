#pragma once

#include <array>
#include <string>
#include <string_view>

namespace flakecov {

enum class Granularity {
  hybrid,       // Clang probes the statements of files that few units read, and the link the functions of the rest
  statement,    // Clang gets every unit that the change affects
  function,     // Clang is never loaded
  whole_class,  // as `statement`, and every function of a changed class is probed
};

inline constexpr std::array<std::string_view, 4> granularity_names{"hybrid", "statement", "function", "class"};
inline std::string name_of(Granularity granularity) {
  return std::string(granularity_names.at(static_cast<size_t>(granularity)));
}

}  // namespace flakecov
