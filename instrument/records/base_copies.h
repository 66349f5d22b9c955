// Shows a compiler the files as they were at the base.
#pragma once

#include "instrument/records/session.h"
#include "instrument/redirect/redirection.h"

namespace flakecov {

// Each file that differs, with the path of a copy of its base contents. That is empty if the base lacked the file.
using BaseCopies = std::map<std::string, fs::path>;

// `generated` has the base's hashes of files that git does not track.
BaseCopies base_copies(const Session& session, const StateFolder& state,
                       const std::map<std::string, std::string>& generated);

void serve_base_copies(const BaseCopies& copies, Redirection& redirection);

}  // namespace flakecov
