#pragma once

#include "support/text.h"

namespace flakecov {

enum class Role {
  source,
  link_input,
  output,
  language,
  compile_only,
  no_object,     // the command makes no object or program: -E, --version
  dependency,    // it governs the depfile
  preprocessor,  // its whole effect shows in the preprocessed text
  codegen,       // it may change behaviour in any way; so does every flag that the table lacks
  precompiled,   // it names a precompiled header
  module_map,    // it says where C++20 modules are, and means nothing to a unit that uses none
  link,
  cosmetic,  // diagnostics, debug information and the like
};

enum class FlagValue {
  none,
  joined,    // the name is a prefix
  separate,  // the next word
  either,
};

struct Flag {
  std::string_view name;
  Role role = Role::codegen;
  FlagValue value = FlagValue::none;
  bool is_path = false;
};

// What a word that starts with '-' means to GCC and Clang.
Flag find_flag(std::string_view word);

// Whether a codegen flag matters to the meaning of the source, and Clang's parser knows it.
bool matters_to_parser(std::string_view flag);

// These take a unit's codegen flags.
bool optimises(const Words& flags);
bool defers_code_to_link(const Words& flags);

// They give each function and variable a section of its own.
inline const Words section_flags{"-ffunction-sections", "-fdata-sections"};

// The -x name for a file, or nothing if it is not one of the kinds that flakecov follows.
std::string_view language_of(std::string_view file, bool cxx_driver);

}  // namespace flakecov
