#pragma once

#include "runner/build/build_steps.h"
#include "runner/build/link_changes.h"
#include "runner/build/manifest.h"

namespace flakecov {

// A finished build, and its base.
struct BuildFacts {
  const Session& session;
  const StateFolder& state;
  const BuildRecords& records;
  const Manifest& head;
  const Manifest* base;  // null if the store has none
  FileHashes& hashes;
};

// One module for each link, with what its flags and inputs show. `symbols` gets those that the linker now resolves
// anew.
std::vector<Module> compare_links(const BuildRecords& records, const Manifest* base, const Session& session,
                                  const StateFolder& state, SymbolChanges& symbols);

// Sets the project's changed inputs and their diffs.
void assess_files(const BuildFacts& facts, BuiltProject& project);

// Sets its probes and modules. Needs its inputs.
void assess_programs(const BuildFacts& facts, BuiltProject& project);

// Adds to its inputs the objects and archives that hold a change, for tests that link or inspect them.
void assess_objects(const BuildFacts& facts, BuiltProject& project);

// With no manifest, a change to anything but compiled sources may have changed the build in ways that nothing shows.
// Adds the doubts that follow from what the build was seen to do. Needs the inputs and the modules.
void assess_without_manifest(const BuildFacts& facts, const BuildActivity& activity, BuiltProject& project);

}  // namespace flakecov
