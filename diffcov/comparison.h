#pragma once

#include "diffcov/listing.h"
#include "diffcov/repository.h"

namespace flakecov::git {

// The files that differ, in order of path. Renames are left to pair_renames().
ChangeSet compare(const Checkout& checkout, const Listing& base, const Listing& head);

// Sets `renamed_from` of the added files.
void pair_renames(std::vector<ChangedFile>& files, const Listing& base, const Listing& head);

}  // namespace flakecov::git
