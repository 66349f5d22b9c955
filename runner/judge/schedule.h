// How a run's tests were defined and ordered. It is stored with the run, for the runs that take it as their base.
// It holds nothing that varies between equal runs, so the store keeps one copy for all of them.
#pragma once

#include <set>

#include "analyzer/store.h"
#include "runner/settings.h"
#include "runner/suite/execution.h"

namespace flakecov {

struct ScheduledProcess {
  std::string program;
  Words cases;  // those that ran, in order

  auto operator<=>(const ScheduledProcess&) const = default;
};
FLAKECOV_RECORD(ScheduledProcess, program, cases)

// Salted hashes, since a test's environment may hold secrets.
struct Definition {
  std::string exact;
  std::string for_cases;  // without what picks cases, or is added when they are discovered
};
FLAKECOV_RECORD(Definition, exact, for_cases)

enum class Tracing { plain, confined, untraced };

struct ScheduledTest {
  Definition definition;
  double timeout_seconds = 0;
  std::set<ScheduledProcess> processes;
  std::set<std::string> plain_programs;  // those of the build that it ran and that show no cases
  std::set<TestId> passed_over;          // cases of programs that it failed to start
  std::set<std::string>
      steps;            // hashes of the repository's files that it used, and of the names of programs that it ran
  size_t position = 0;  // in the runner's order, from 1
  bool ran_alone = false;
  Tracing tracing = Tracing::plain;
};
FLAKECOV_RECORD(ScheduledTest, definition, timeout_seconds, processes, plain_programs, passed_over, steps, position,
                ran_alone, tracing)

inline constexpr const char* absent_state = "absent";
inline constexpr const char* served_state = "served";  // by a process that no test started

struct Schedule {
  std::string salt;
  std::string filter;    // a salted hash of the user's test command and options; empty if there are none
  bool is_whole = true;  // every selected test showed all of its cases
  bool has_outside_servers = false;
  int shard = 1;
  int shard_count = 1;
  std::map<std::string, ScheduledTest> tests;
  std::map<std::string, std::set<std::string>> writers;  // by the hash of a path that another test used
  std::map<std::string, std::map<std::string, std::set<std::string>>> found;  // likewise: how each test found it
};
FLAKECOV_RECORD(Schedule, salt, filter, is_whole, has_outside_servers, shard, shard_count, tests, writers, found)

// Hashes that do not depend on where the repository and its build folder lie.
class Fingerprints {
 public:
  Fingerprints(const Settings& settings, const std::string& build_dir);

  Definition of(const Execution& execution, const std::string& salt) const;
  std::string of_filter(const std::string& salt) const;
  std::string of_file(const std::string& path) const;

 private:
  std::string portable(std::string text) const;

  std::vector<std::pair<std::string, std::string>> folders_;  // each with its stand-in, longest first
  Words filter_;
};

// Whether the command names one GoogleTest case, as those of gtest_discover_tests() do.
bool is_discovered_case(const SuiteTest& test);

// Whether the test's own command picks cases, as those that CMake discovers do.
bool picks_cases(const Execution& execution);

}  // namespace flakecov
