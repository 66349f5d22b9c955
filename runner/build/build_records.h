#pragma once

#include <deque>

#include "instrument/records/unit_change.h"
#include "runner/build/file_hashes.h"
#include "runner/build/object_file.h"

namespace flakecov {

struct BuiltUnit : UnitRecord {
  UnitChange change;  // against the present base, which may not be the one that it was built for
  bool is_linked = false;
  std::string origin;  // identifies the bytes of its record, and the change for which its base was looked up

  bool is_current = true;  // its object is what the present sources give, but for its probes

  bool holds_change() const {
    return !findings.probes.empty() || !findings.exported.empty() || !findings.program_changes.empty() ||
           !findings.doubts.empty() || (change.affected() && !findings.compared);
  }

  // Whether its object, probes and findings are those that the present change calls for. Machine code cannot be
  // compared while it holds the probes of an earlier one.
  bool fits_change() const {
    return is_current && pass_key == change.pass_key() && (unit.is_exact || change.needs_pass || !change.affected());
  }
};

// An input of a link that no recorded compile made.
struct OtherInput {
  std::string path;  // "archive(member)" for a member
  std::string hash;  // empty for a shared library of this build, whose changes count when it is loaded

  std::string file() const { return path.ends_with(')') ? path.substr(0, path.rfind('(')) : path; }
};
FLAKECOV_RECORD(OtherInput, path, hash)

struct BuiltLink : LinkRecord {
  std::vector<BuiltUnit*> units;  // in the linker's order
  std::vector<OtherInput> others;
  bool is_outdated = false;            // an input has changed since
  bool misses_library_change = false;  // Meson links again only if what a library defines has changed
  std::string edits;                   // what the build did to the output afterwards: see section_hashes.h

  bool is_shared() const;
  // Whether other code may look its symbols up by name.
  bool exports_symbols() const { return is_shared() || contains(join(flags, " "), "dynamic"); }
};

inline constexpr std::array name_lookups{"dlsym", "dlvsym"};

// What the wrapper has recorded in a build folder, with each link traced back to its units.
class BuildRecords {
 public:
  BuildRecords(const Session& session, const StateFolder& state, FileHashes& hashes);

  // Catches up with a build, or with another session.
  void reload();

  std::deque<BuiltUnit>& units() { return units_; }
  const std::deque<BuiltUnit>& units() const { return units_; }
  const std::deque<BuiltLink>& links() const { return links_; }
  bool is_linked_output(const std::string& path) const { return linked_.contains(path); }
  bool is_output(const std::string& path) const { return by_output_.contains(path) || linked_.contains(path); }

  const SymbolTable& symbols_of(const std::string& path) const;
  // Each member's name and hash.
  const std::multimap<std::string, std::string>& members_of(const std::string& archive) const;
  // The unit whose object has been copied, into an archive or elsewhere; null if there is none.
  BuiltUnit* unit_like(const std::string& name, const std::string& hash) const;
  bool has_object_named(const std::string& name) const { return by_file_name_.contains(name); }

  // Whether the object is the one that was recorded.
  static bool is_intact(const BuiltUnit& unit) { return file_stamp(unit.unit.output) == unit.stamp; }

 private:
  void reload_units();
  std::vector<BuiltUnit> decode_units(const std::string& bytes, const std::string& origin) const;
  void trace(BuiltLink& link);
  void trace_member(BuiltLink& link, const std::string& archive, const std::string& member);
  bool add_units(BuiltLink& link, const std::string& object, const std::string& stamp);
  bool add_copied_unit(BuiltLink& link, const std::string& path);
  bool add_unit_like(BuiltLink& link, const std::string& name, const std::string& hash) const;

  const Session& session_;
  const StateFolder& state_;
  FileHashes& hashes_;
  std::deque<BuiltUnit> units_;
  std::deque<BuiltLink> links_;
  std::multimap<std::string, BuiltUnit*> by_output_;
  std::multimap<std::string, BuiltUnit*> by_file_name_;
  std::set<std::string> linked_;
  mutable std::map<std::string, std::multimap<std::string, std::string>> archives_;
  mutable std::map<std::string, SymbolTable> symbol_tables_;
};

}  // namespace flakecov
