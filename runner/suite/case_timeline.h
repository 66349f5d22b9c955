#pragma once

#include "runner/suite/execution.h"
#include "runtime/flakecov.h"

namespace flakecov {

// What a listener reported.
struct Mark {
  flakecov_event event = FLAKECOV_RUN_STARTED;
  int64_t number = 0;
  uint64_t nanoseconds = 0;
  std::string text;
  std::string file;
  size_t interval = 0;  // the one that it opens, if it is a boundary
  bool is_root = false;
};

// Puts the marks of one trace together into processes and their cases.
class CaseTimeline {
 public:
  // False if the mark cannot belong to that run of a framework.
  bool add(uint32_t run, Mark mark);
  std::vector<FrameworkProcess> finish(size_t interval_count);

 private:
  struct Run {
    FrameworkProcess process;
    std::vector<Span> suites;  // the set-ups of those that are open; the innermost's has no end until something follows
    bool in_case = false;
    uint64_t case_start = 0;
    Words selected;
    Words disabled;
    std::map<std::string, size_t> starts;
    std::map<std::string, std::vector<std::pair<std::string, int>>> places;
  };

  static void start_case(Run& run, Mark& mark);
  static void finish_case(Run& run, Mark& mark, Outcome outcome);
  static void add_unstarted_cases(Run& run);

  std::map<uint32_t, Run> runs_;
};

// Cases of one program that share a name but not a place are told apart as "name", "name #2" and so on.
std::string numbered_name(const std::string& name, size_t number);
std::string_view unnumbered_name(std::string_view name);

}  // namespace flakecov
