// Some uses of a file leave no mark in a trace, nor with the kernel. A test may expect a line number that only goes
// into an assertion's message, as a death test for "cart.cpp:11" does. Or it looks for a file that is gone, by a system
// call of its own or through make. Either way, the file's name lies in the test's definition, programs or files.
#pragma once

#include "runner/judge/observation.h"
#include "runner/judge/path_history.h"

namespace flakecov {

class NamedFiles {
 public:
  NamedFiles(const BuiltProject& project, fs::path root);

  // What the test names of the change, or may name, as a clause; empty if nothing.
  std::string named_by(const Observation& test, const PathHistory& history) const;

 private:
  std::string named_in(std::string_view text) const;
  const std::string& named_in_file(const std::string& path) const;
  bool handles_assertions(const std::string& program) const;

  const fs::path root_;
  std::set<fs::path> edited_sources_;
  std::set<std::string> came_or_went_;
  mutable std::map<std::string, std::string> by_path_;
  mutable std::map<std::string, bool> handlers_;
};

}  // namespace flakecov
