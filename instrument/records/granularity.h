#pragma once

#include <array>
#include <string>
#include <string_view>

namespace flakecov {

enum class Granularity {
  hybrid,       // the Clang pass probes changed statements
  function,     // the link probes the functions whose machine code has changed, and Clang is never loaded
  whole_class,  // the pass also probes every function of a changed class
};

inline constexpr std::array<std::string_view, 3> granularity_names{"hybrid", "function", "class"};
inline std::string name_of(Granularity granularity) {
  return std::string(granularity_names.at(static_cast<size_t>(granularity)));
}

}  // namespace flakecov
