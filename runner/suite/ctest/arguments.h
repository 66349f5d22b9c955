// What CTest's command line says. An option that is not known to be harmless is compared with the base.
#pragma once

#include <map>

#include "support/files.h"
#include "support/text.h"

namespace flakecov {

// Options that only change how results are printed are dropped, since we read CTest's lines.
struct CTestArguments {
  Words selecting;  // only the listing needs these
  Words running;
  Words reporting;  // they name files for CTest to write
  Words for_tests;  // after "--"

  std::string preset;
  std::string presets_file;
  std::string configuration;
  std::string resource_spec;
  double timeout_seconds = 0;
  Words overwrites;  // KEY=VALUE, for DartConfiguration.tcl
  std::map<std::string, std::string> compared;
};

// Relative paths are taken from `build_dir`, as `ctest --test-dir` takes them.
CTestArguments read_ctest_arguments(const Words& words, const fs::path& build_dir);

// Those that say how tests are run.
Words ctest_run_arguments(const Words& words);

}  // namespace flakecov
