// What flakecov-launch records beside a trace. It is written as the test runs, so a launcher that is killed leaves it
// true up to that moment. The file holds this record, the head of the output, and a ring with the tail.
#pragma once

#include <stdint.h>

#define FLAKECOV_RESULT_SUFFIX ".result"

// With -n, the launcher prints this and the name of its files, as one line of standard error.
#define FLAKECOV_ANNOUNCEMENT "flakecov-launch: "

enum { FLAKECOV_OUTPUT_HEAD = 1 << 16, FLAKECOV_OUTPUT_TAIL = 1 << 20 };

struct flakecov_launch_result {
  uint64_t output_size;  // of all that was printed
  uint64_t started;      // nanoseconds of the real-time clock; a file's stamp may lag it by a tick
  uint64_t nanoseconds;
  int32_t ended;  // whether the rest is known
  int32_t wait_status;
  int32_t start_error;     // the errno of exec
  int32_t stopped;         // the launcher was told to end the test
  int64_t left_processes;  // some outlive the test
};
