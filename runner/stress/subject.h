// What is repeated, and what one execution says about it.
#pragma once

#include <unordered_map>

#include "analyzer/reports/stress_report.h"
#include "runner/stress/options.h"
#include "runner/suite/suite.h"

namespace flakecov {

// A test whose rate is wanted.
struct Target {
  TestId id;
  std::string program;  // of a case, as a real path; empty for a test of the runner's
  double seconds = 0;
  std::optional<RunTally> before;
};

// A test of the runner's, with the targets that it runs.
struct Subject {
  SuiteTest test;
  Environment environment;
  Recipe recipe;
  std::vector<Target> targets;
  std::vector<Target> companions;  // the program's other cases
  double seconds = 0;              // of the whole test
  std::string framework;           // empty unless its command can pick and shuffle cases
  std::string program;             // the command's, as a real path
  bool is_direct = false;          // its exit status alone decides, so it needs no runner
  bool doubts_directness = false;  // it passed, but its runner may have prepared more than it lists
  bool is_forkable = false;
  int skip_status = -1;
  std::optional<RunTally> whole_before;  // of the failures that no case explained

  bool has_cases() const { return !targets.front().program.empty(); }
};

// One execution's share of a subject.
struct Launch {
  Words cases;  // empty: all
  unsigned seed = 0;

  Selection selection(const Subject& subject) const {
    if (subject.framework.empty()) return {.test = subject.test.name};
    return {.test = subject.test.name, .framework = subject.framework, .cases = cases, .seed = seed};
  }
};

// Reads the outcomes of tests from an execution, which must outlive it.
class Sightings {
 public:
  Sightings(const Subject& subject, const Execution& execution);

  // A failure that no case explains goes to the runner's test, or to the case if it ran alone.
  Outcome outcome_of(const Target& target) const;
  double seconds_of(const Target& target) const;
  Attempt attempt_of(const Target& target) const;
  Words cases_before(const Target& target) const;

 private:
  const CaseRun* find(const Target& target) const;

  const Subject& subject_;
  const Execution& execution_;
  std::unordered_multimap<std::string_view, std::pair<const FrameworkProcess*, const CaseRun*>> cases_;
  size_t started_ = 0;
  bool is_unexplained_ = false;
};

}  // namespace flakecov
