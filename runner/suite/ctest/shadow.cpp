#include "runner/suite/ctest/shadow.h"

#include <algorithm>

#include "runner/suite/ctest/cmake_code.h"

namespace flakecov {
namespace {

constexpr std::string_view counting = R"(
  get_property(call GLOBAL PROPERTY flakecov_calls)
  math(EXPR call "0${call} + 1")
  set_property(GLOBAL PROPERTY flakecov_calls ${call})
)";

constexpr std::string_view running = R"(
  if(COMMAND flakecov_add_${call})
    cmake_language(CALL flakecov_add_${call} "${ARGV0}")
  endif()
)";

// CTest waits only for the first test of a name, so a fixture would be cleaned up under its other copies. Each further
// copy therefore has a suffix, and whatever is said of the name is said of those too. CTest ignores an unknown name in
// DEPENDS. The call is evaluated from text, because a list would split the values that hold semicolons.
constexpr std::string_view forwarding_properties = R"cmake(
function(set_tests_properties)
  set(code "")
  set(previous "")
  set(in_names 1)
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE ${last})
    set(word "${ARGV${index}}")
    if(word MATCHES "^PROPERTIES$")
      set(in_names 0)
    elseif(in_names)
      get_property(suffixes GLOBAL PROPERTY "flakecov_suffixes ${word}")
      list(REMOVE_DUPLICATES suffixes)
      foreach(suffix IN LISTS suffixes)
        string(APPEND code " \"\${ARGV${index}}${suffix}\"")
      endforeach()
    elseif(previous MATCHES "^DEPENDS$")
      foreach(name IN LISTS word)
        foreach(suffix IN LISTS flakecov_all_suffixes)
          string(APPEND ARGV${index} ";${name}${suffix}")
        endforeach()
      endforeach()
    endif()
    string(APPEND code " \"\${ARGV${index}}\"")
    set(previous "${word}")
  endforeach()
  cmake_language(EVAL CODE "_set_tests_properties(${code})")
endfunction()
)cmake";

std::string copy_suffix(size_t copy) { return copy == 0 ? "" : " #" + std::to_string(copy + 1); }

std::string suffix_list(size_t copies) {
  std::string list;
  for (size_t copy = 1; copy < copies; ++copy) list += " \"" + copy_suffix(copy) + "\"";
  return list;
}

}  // namespace

std::string shadow_script(const fs::path& build_dir, std::string_view add_test) {
  const std::string folder = cmake_quoted(build_dir);
  return "function(add_test)" + std::string(counting) + std::string(add_test) + "endfunction()\nsubdirs(" + folder +
         ")\nif(CTEST_RESOURCE_SPEC_FILE)\n  get_filename_component(CTEST_RESOURCE_SPEC_FILE "
         "\"${CTEST_RESOURCE_SPEC_FILE}\" ABSOLUTE BASE_DIR " +
         folder + ")\nendif()\n";
}

void write_shadow(const fs::path& shadow, const GlobalSettings& global, const std::string& script) {
  write_file(shadow / "CTestTestfile.cmake", script);
  if (!global.custom.settings.empty()) write_file(shadow / "CTestCustom.cmake", global.custom.settings);
  if (global.dart_configuration.empty()) return;
  // CTest moves to the last BuildDirectory that the file names.
  write_file(shadow / "DartConfiguration.tcl",
             global.dart_configuration + "\nBuildDirectory: " + shadow.string() + "\n");
}

fs::path write_ctest_shadow(const DriverContext& context, const GlobalSettings& global,
                            const std::map<size_t, std::vector<Words>>& commands) {
  std::string definitions;
  size_t most_copies = 0;
  for (const auto& [call, variants] : commands) {
    most_copies = std::max(most_copies, variants.size());
    definitions += "function(flakecov_add_" + std::to_string(call) + " name)\n";
    if (variants.size() > 1) {
      definitions +=
          "  set_property(GLOBAL APPEND PROPERTY \"flakecov_suffixes ${name}\"" + suffix_list(variants.size()) + ")\n";
    }
    for (size_t copy = 0; copy < variants.size(); ++copy) {
      definitions += "  _add_test(\"${name}" + copy_suffix(copy) + "\"";
      for (const std::string& word : variants[copy]) definitions += " " + cmake_quoted(word);
      definitions += ")\n";
    }
    definitions += "endfunction()\n";
  }
  if (most_copies > 1) {
    definitions += "set(flakecov_all_suffixes" + suffix_list(most_copies) + ")" + std::string(forwarding_properties);
  }
  fs::path shadow = context.launches.fresh_path();
  write_shadow(shadow, global, definitions + shadow_script(context.project.build_dir, running));
  return shadow;
}

}  // namespace flakecov
