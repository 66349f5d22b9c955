// Machine code says that a function differs, but not why. Finding out costs a parse or a compile, so it is done only
// for the entry probes that a failure has hit. Clang names the edited lines behind each, and tells a moved line number
// from a change. Where the base's fingerprints are inexact, its text is compiled for exact ones. If either cannot be
// done, the change stays as it is.
#pragma once

#include "runner/build/build_records.h"
#include "runner/build/built_project.h"

namespace flakecov {

// What each change comes to; nothing if it is none.
using Refinements = std::map<Change, std::optional<Change>>;

std::set<Change> changes_to_refine(const BuiltProject& project, const FailureHits& hits);

Refinements refine_changes(const std::set<Change>& changes, const BuiltProject& project, const BuildRecords& records,
                           const Session& session, const StateFolder& state, int jobs);

void apply_refinements(const Refinements& refinements, BuiltProject& project);

}  // namespace flakecov
