// A build system rebuilds what is older than its sources. Probes also depend on the base, and on what other units have
// found, so objects that do not fit the present change are removed for it to build again.
#pragma once

#include "runner/build/build_records.h"

namespace flakecov {

// Whether the unit's probes and findings were made for the present change.
bool fits_change(const BuiltUnit& unit, const Session& session);

// The changed symbols that the linked units which fit the change have found, joined with `from_links`.
SymbolChanges changed_symbols(const BuildRecords& records, const Session& session, SymbolChanges from_links);

// The first of these symbols that the unit uses and has not taken into account, or null.
const SymbolChange* overlooked_symbol(const BuiltUnit& unit, const SymbolChanges& symbols, const BuildRecords& records);

// Returns whether anything must be built again. `before_build` also removes what is older than its inputs or was
// touched by another build.
bool remove_stale_outputs(BuildRecords& records, const SymbolChanges& symbols, const Session& session,
                          const StateFolder& state, bool before_build);

// Makes objects and programs that were built without flakecov look old for as long as it lives, so that the build
// replaces those that it can. They may be the user's only copies, so none is removed.
class Backdating {
 public:
  Backdating(const std::set<std::string>& files, const BuildRecords& records);
  Backdating(const Backdating&) = delete;
  Backdating& operator=(const Backdating&) = delete;
  ~Backdating();

 private:
  std::map<fs::path, fs::file_time_type> true_times_;
};

}  // namespace flakecov
