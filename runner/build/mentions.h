// A compiler's list of inputs lacks the files that a unit only asks about, and those that the assembler embeds.
#pragma once

#include "runner/build/manifest.h"

namespace flakecov {

// Finds the inputs that use __has_include and hold one of these file names.
class Seekers {
 public:
  explicit Seekers(std::set<std::string> names) : names_(std::move(names)) {}

  bool includes(const std::string& input);
  bool any_in(const Unit& unit);

 private:
  const std::set<std::string> names_;
  std::unordered_map<std::string, bool> known_;
};

// Those that name an added or deleted file of the repository.
std::set<std::string> find_seekers(const BuildRecords& records, const Manifest* base, const Session& session);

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
