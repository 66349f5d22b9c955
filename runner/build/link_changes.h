#pragma once

#include "runner/build/built_project.h"
#include "runner/build/manifest.h"

namespace flakecov {

// What differs between a link and the same link at the base: its flags, its libraries, and which units it holds.
class LinkChanges {
 public:
  LinkChanges(const Manifest& base, const BuildRecords& records, const Session& session, const StateFolder& state);

  // Adds to the module what reaches all of it, and to `symbols` those that now lead elsewhere.
  void compare(const BuiltLink& link, Module& module, SymbolChanges& symbols);

 private:
  void compare_others(const ManifestLink& old, const BuiltLink& link, Module& module) const;
  void compare_library_order(const ManifestLink& old, const BuiltLink& link, Module& module) const;
  void compare_units(const ManifestLink& old, const BuiltLink& link, Module& module, SymbolChanges& symbols);
  void add_removed(const std::string& source, const BuiltLink& link, Module& module, SymbolChanges& symbols);
  void add_newcomer(const BuiltUnit& unit, bool only_moved, const BuiltLink& link, Module& module,
                    SymbolChanges& symbols);
  void add_start_up(const Unit& unit, const std::string& what, bool weak, Module& module);
  // All that the unit of the base brings into a program.
  const Findings& survey(const Unit& unit);
  Findings survey_fingerprints(const Unit& unit) const;

  const BuildRecords& records_;
  const Session& session_;
  const StateFolder& state_;
  const bool base_is_whole_;
  std::map<std::string, const ManifestLink*> old_links_;
  std::map<std::string, const Unit*> old_units_;
  std::map<std::string, Findings> surveys_;
};

// For a unit whose machine code cannot be compared, now or at the base.
Doubt lacking_fingerprints(const std::string& source, bool lacks_its_own);

// Whether code that flakecov did not compile, such as the C library, defines or uses the symbol in this link.
bool is_known_outside(const std::string& symbol, const BuiltLink& link, const BuildRecords& records);

}  // namespace flakecov
