// CTest can put no launcher in front of a test. So it is run in a folder of ours, whose CTestTestfile.cmake redefines
// add_test and then reads the project's files. Properties are set by name as ever, so fixtures, locks and timeouts
// work.
#pragma once

#include "runner/suite/driver.h"

namespace flakecov {

struct CTestEntry {
  size_t call = 0;   // which call of add_test defines it, from 1
  std::string name;  // as CTest knows it
  SuiteTest test;
  Words required_fixtures;
  Words served_fixtures;  // those that it sets up or cleans up
};

// The tests that the user's filters select, with the fixtures that they need.
std::vector<CTestEntry> list_ctest_entries(const DriverContext& context);

// Makes a folder in which each call of add_test defines one test for each of its commands, and none if it has none.
fs::path write_ctest_shadow(const DriverContext& context, const std::map<size_t, std::vector<Words>>& commands);

// The user's arguments, less those that select tests or change how results are printed.
Words ctest_run_arguments(const Words& arguments);

}  // namespace flakecov
