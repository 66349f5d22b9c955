// A compiler's list of inputs lacks the files that a unit only asks about, and those that the assembler embeds.
#pragma once

#include "runner/build/build_records.h"

namespace flakecov {

// The inputs that use __has_include and name an added or deleted file.
std::set<std::string> find_seekers(const BuildRecords& records, const Session& session);

class EmbeddedFiles {
 public:
  explicit EmbeddedFiles(std::set<std::string> changed_files) : changed_(std::move(changed_files)) {}

  // The changed files that the unit names, if it has .incbin or .include in it.
  Words embedded_in(const Unit& unit);

 private:
  const std::set<std::string> changed_;
  std::unordered_map<std::string, bool> embeds_;
};

}  // namespace flakecov
