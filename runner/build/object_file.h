#pragma once

#include <map>
#include <set>
#include <unordered_set>

#include "support/files.h"

namespace flakecov {

// The symbols of an object, an archive or a shared library.
class SymbolTable {
 public:
  explicit SymbolTable(const fs::path& path);

  bool defines(const std::string& name) const { return defined_.contains(name) || may_hold(name); }
  bool mentions(const std::string& name) const { return defines(name) || needed_.contains(name); }
  bool needs_weakly(const std::string& name) const { return weakly_needed_.contains(name) || may_hold(name); }
  // Whether it may act without being called: it has initialisers, or data in a section of its own naming.
  bool may_act_alone() const { return may_act_alone_; }
  // Its definitions, but for those of inline functions and templates.
  const std::set<std::string>& sole_definitions() const { return sole_; }

 private:
  friend class ElfReader;

  bool may_hold(const std::string& name) const;

  std::unordered_set<std::string> defined_;
  std::unordered_set<std::string> needed_;
  std::unordered_set<std::string> weakly_needed_;
  std::set<std::string> sole_;
  bool may_act_alone_ = false;
  std::string compiler_code_;  // an object for link-time optimisation, whose names can only be searched for
};

// Each member's name and the hash of its contents. Empty for a thin archive.
std::multimap<std::string, std::string> archive_members(const fs::path& path);

// A shared library stays the same one when its version rises.
std::string without_version(const std::string& path);

// Whether the file is an object, an archive, a library or a program.
bool is_binary_product(const fs::path& path);

}  // namespace flakecov
