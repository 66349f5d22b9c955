// What happened when a test of the runner's (CTest, Meson, a command) ran once.
#pragma once

#include <cstdint>
#include <map>

#include "analyzer/model.h"
#include "support/text.h"

namespace flakecov {

// A test as the runner knows it.
struct SuiteTest {
  std::string name;  // unique in the suite, and the same from run to run
  Words command;
  fs::path directory;
  std::map<std::string, std::string> environment;
  double timeout_seconds = 0;  // 0: none
  // Every other setting that can decide the outcome, such as WILL_FAIL.
  std::map<std::string, std::string> properties;
  Words prerequisites;  // names of the fixture set-ups and DEPENDS that run before it
  bool disabled = false;
  bool is_exclusive = false;  // the runner limits what runs beside it, by a lock or the like
};

enum class Access {
  read,
  look,     // stat, access and the like
  list,     // a folder's entries
  write,    // to a file that is there, or to its mode
  run,      // exec and dlopen, whether or not it worked; dlopen may give a bare name
  replace,  // a write that discards the old contents (O_TRUNC, the target of a rename)
  survey,   // a folder's entries, by make or Python's importer, which take from it only what they then open
  miss,     // a read, look or write that found nothing there
  create,   // of a file that was not there; also binding an address
  remove,
  match,  // make's $(wildcard): the path is a pattern
};

inline bool modifies(Access access) {
  return access == Access::write || access == Access::replace || access == Access::create || access == Access::remove;
}

struct FileAccess {
  Access access = Access::read;
  // Absolute, but neither normal nor with links resolved. Or an address, such as "port 80", or a library's bare name.
  std::string path;

  auto operator<=>(const FileAccess&) const = default;
};

// What any process of the test did between two neighbouring boundaries (a case or suite starts or ends).
struct Interval {
  std::vector<uint32_t> slots;
  std::vector<FileAccess> files;      // in order
  std::vector<std::string> modules;   // executables and libraries whose runtime started
  std::vector<std::string> plug_ins;  // those libraries that one of our programs loaded as it ran
  std::vector<std::string> hosted;    // those that a program of another build loaded, such as an interpreter
};

// Intervals [first, end).
struct Span {
  size_t first = 0;
  size_t end = 0;
};

struct CaseRun {
  std::string name;
  std::string file;  // as the framework reports it, so perhaps relative to where it was compiled
  int line = 0;
  Outcome outcome = Outcome::not_run;  // not_run: selected, but never started
  double seconds = 0;
  std::string message;
  Span span;         // to the end of the trace if it never finished
  Span suite_setup;  // of its suite, where the framework has one
};

// A process that ran the cases of a framework.
struct FrameworkProcess {
  std::string framework;
  std::string program;                // a real path
  bool is_root = false;               // it is the test's command itself, and not something that a script started
  bool finished = false;              // the framework reached its end
  bool failed_outside_cases = false;  // the framework says so: in a suite's or a global set-up or tear-down
  Span span;                          // from its start to the framework's end
  std::vector<CaseRun> cases;         // in order
};

struct Trace {
  std::vector<Interval> intervals;
  std::vector<FrameworkProcess> processes;
  std::vector<std::string> unwatched_programs;  // they ran, but their file accesses were not seen: static executables
  std::string damage;                           // why the trace is incomplete; empty if it is whole
  bool is_confined = false;                     // a process limited its system calls or its address space
};

// Nanoseconds of the real-time clock. By default, it overlaps every other.
struct Lifetime {
  uint64_t start = 0;
  uint64_t end = UINT64_MAX;  // that, if processes were left running

  bool ended_before(const Lifetime& other) const { return end <= other.start; }
  bool overlaps(const Lifetime& other) const { return !ended_before(other) && !other.ended_before(*this); }
};

struct Execution {
  SuiteTest test;
  Outcome outcome = Outcome::not_run;  // as the runner judged it
  int exit_code = 0;
  int signal = 0;
  bool failed_by_exit_code = false;  // and not by an expression, WILL_FAIL, a signal or a timeout
  std::string detail;                // the runner's words for a failure, or for why it did not run
  std::string output;                // bounded
  double seconds = 0;
  Trace trace;
  Lifetime lifetime;
};

}  // namespace flakecov
