#pragma once

#include "analyzer/model.h"

namespace flakecov {

// One run from JUnit XML files. Without `time` it takes the earliest one in the reports, or else that of the files. Its
// uid follows from the commit, the time and the results, so that the store takes it only once.
Run import_junit(const std::vector<fs::path>& files, const std::string& commit, std::optional<int64_t> time);

}  // namespace flakecov
