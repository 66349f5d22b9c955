// Sets the traces of a round against what the kernel saw.
#pragma once

#include "runner/judge/scan.h"

namespace flakecov {

// The code of the doubt about a changed file that was opened out of the watcher's sight.
inline constexpr std::string_view unseen_read = "unseen-read";

// A file that changed with no trace to show by whom counts as written by each test that ran at that time. Likewise for
// the first read of a file that was written. `now` is the project after the round.
void add_unseen_accesses(std::vector<Trial>& trials, const BuiltProject& now);

// A changed file that was opened with no trace to show by whom is a doubt for each test that ran at that time. Returns
// the files that were opened while no test ran.
std::set<std::string> doubt_unseen_reads(const std::vector<Trial>& trials, std::vector<Scan>& scans,
                                         const BuiltProject& project, Catalog& catalog);

}  // namespace flakecov
