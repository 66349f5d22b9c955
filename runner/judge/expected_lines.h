// A line number that only goes into an assertion's message, or into debug information, is no change. But a test may
// expect it, as a death test for "cart.cpp:11" does. Such a text lies in the test's definition, programs or files.
#pragma once

#include "runner/judge/observation.h"

namespace flakecov {

class ExpectedLines {
 public:
  ExpectedLines(const BuiltProject& project, fs::path root);

  // The name of an edited source or header of which the test may expect a line; empty if there is none.
  std::string file_named_by(const Observation& test) const;

 private:
  std::string named_in(std::string_view text) const;
  const std::string& named_in_file(const std::string& path) const;

  const fs::path root_;
  std::set<fs::path> edited_names_;
  mutable std::map<std::string, std::string> by_path_;
};

}  // namespace flakecov
