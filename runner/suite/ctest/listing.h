// CTest's tests, each with all that CTest is told of it.
#pragma once

#include "runner/suite/ctest/global_settings.h"

namespace flakecov {

struct CTestEntry {
  size_t call = 0;   // which call of add_test defines it, from 1
  std::string name;  // as CTest knows it
  SuiteTest test;
  Words required_fixtures;
  Words served_fixtures;  // those that it sets up or cleans up
  double time_limit = 0;  // the test's timeout, or CTest's default
  int grace_seconds = 0;  // between TIMEOUT_SIGNAL_NAME and the kill
};

struct CTestListing {
  std::vector<CTestEntry> entries;  // those that the filters select, with the fixtures that they need
  SharedVariables variables;        // the global ones, and those that the scripts with the tests set
};

CTestListing list_ctest_entries(const DriverContext& context, const GlobalSettings& global);

}  // namespace flakecov
