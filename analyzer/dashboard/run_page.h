#pragma once

#include "analyzer/history/timeline.h"

namespace flakecov {

// A run's verdicts, and its diff with the tests that ran each change. Tests are given by their joined numbers.
Json run_page_json(const Timeline& timeline, const StoredRun& stored);

}  // namespace flakecov
