#pragma once

#include <stdbool.h>
#include <stdint.h>

struct options {
  char* files;          // the trace's and the result's path, less the suffix; NULL to guard a program without tracing
  const char* watcher;  // as LD_PRELOAD should name it
  const char* running;  // a folder that, if it exists, holds a file for as long as the test's processes live
  uint32_t slot_count;
  uint64_t trace_size;
  bool forwards_all;
  bool awaits_daemons;
  bool list_only;
  bool forbids_shell;
  bool untraced;  // only the result is recorded
  unsigned alarm_seconds;
  unsigned grace_seconds;
  int lock;  // a descriptor, or -1
  char** words;
};

// Also applies the assignments to this process's environment.
struct options read_options(int count, char** words);

__attribute__((noreturn)) void fail(const char* action);
