#pragma once

#include <map>

#include "cli/options/option.h"

namespace flakecov {

// flakecov.toml. A key may be written with '_' for '-'.
class SettingsFile {
 public:
  // A missing file is an empty one. Refuses a key that none of `known` has, and a value of the wrong type.
  SettingsFile(const fs::path& path, const std::vector<const Option*>& known);

  // Passes the file's values, if it has any, to the option. Returns them.
  Words apply(const Option& option) const;

  struct Entry {
    int line = 0;
    Words values;
  };

 private:
  fs::path path_;
  std::map<std::string, Entry> entries_;
};

}  // namespace flakecov
