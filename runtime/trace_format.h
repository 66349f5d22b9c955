// The trace of one test: a sparse file that the launcher makes and that every process of the test maps.
//
//   header | log of records, each a multiple of 8 bytes | ... | hit table, the last FLAKECOV_SLOT_COUNT bytes
//
// A writer takes room by advancing the cursor, then stores the record's size, its contents, and last its kind. A
// process may die at any of these steps, so the log can hold runs of zeros and records of no kind. Neither hides
// anything: hits stay in the table until their record is whole, and an access is logged before the program learns its
// result.
#pragma once

#include <stdint.h>

#include "runtime/hits.h"

#define FLAKECOV_TRACE_SUFFIX ".flakecov-trace"

// The trace's path. If it is set and empty, the process is left untraced on purpose.
#define FLAKECOV_TRACE_VARIABLE "FLAKECOV_TRACE"

// A process's /proc/PID/environ cannot gain a variable, so the launcher names the trace by keeping it open as this.
#define FLAKECOV_LAUNCHER_DESCRIPTOR 19

// Unlike a variable, a limit survives any exec. So the launcher marks a test's processes by putting the soft value of
// this one, which Linux ignores, below the hard value.
#define FLAKECOV_MARKED_LIMIT RLIMIT_LOCKS

// The watcher's copy of the trace's path, for where the variable has left the environment. It is empty until known.
#define FLAKECOV_WATCHED_PATH_SYMBOL "__flakecov_watched_path"

#define FLAKECOV_TRACE_MAGIC UINT64_C(0x3130766f636b6c66)  // "flkcov01"

enum flakecov_loss {
  FLAKECOV_LOST_NOTHING,
  FLAKECOV_LOST_LOG_FULL,
  FLAKECOV_LOST_MAPPING,
  FLAKECOV_LOST_OVERWRITTEN,
  FLAKECOV_LOST_PATH,
  FLAKECOV_LOST_DISK_FULL,
};

struct flakecov_header {
  uint64_t magic;
  uint64_t size;        // of the file
  uint64_t cursor;      // the offset of the next record
  uint32_t slot_count;  // how much of the table is in use
  uint32_t records;     // never more than the number of whole records, so that erased ones are missed
  uint32_t boundaries;  // so far
  uint32_t runs;        // of frameworks, so far
  uint32_t loss;        // a flakecov_loss
  uint32_t list_only;   // a framework must exit once it has named its cases
};

enum flakecov_record_kind {
  FLAKECOV_RECORD_UNFINISHED,
  // Slots, as uint16_t; the last `detail` of them are padding. `value` is the cursor once they had been cleared, or 0:
  // up to there, a new hit may have been cleared with them.
  FLAKECOV_RECORD_HITS,
  FLAKECOV_RECORD_MODULE,   // a path; `value` is the process; `detail` is 1 for an executable
  FLAKECOV_RECORD_ACCESS,   // a path, or an address such as "port 80"; `detail` is a flakecov_access
  FLAKECOV_RECORD_LAUNCH,   // a program's path; `value` is the process that should run it, or 0 if it did not start
  FLAKECOV_RECORD_WATCHED,  // a program's path; `value` is the process, in which the watcher has started
  FLAKECOV_RECORD_MARK,     // a flakecov_mark_head, a text and a path; `detail` is a flakecov_event; `value` is the run
  FLAKECOV_RECORD_CONFINED,  // no text: a process limits its system calls or its address space
};

enum flakecov_access {
  FLAKECOV_READ,
  FLAKECOV_LOOK,
  FLAKECOV_LIST,
  FLAKECOV_WRITE,
  FLAKECOV_RUN,
  FLAKECOV_REPLACE,
  FLAKECOV_SURVEY,
  FLAKECOV_MISS,
  FLAKECOV_CREATE,
  FLAKECOV_REMOVE,
  FLAKECOV_MATCH
};

// The contents follow. Texts end in a zero byte.
struct flakecov_record {
  uint16_t words;  // the whole record's size, in units of 8 bytes
  uint8_t kind;
  uint8_t detail;
  uint32_t value;
};

struct flakecov_mark_head {
  uint64_t nanoseconds;  // of the real-time clock
  int64_t number;        // a line, an outcome, or the process that starts a run
};
