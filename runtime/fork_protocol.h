// How `flakecov stress` talks to its fork server, over a socket that is the server's standard input.
//
// A request is a uint32_t size and then the command's words, each ending in a zero byte. There are as many as the
// server was started with. The answer tells how the copy that ran them ended.
#pragma once

#include <stdint.h>

struct flakecov_fork_answer {
  int32_t wait_status;
  int32_t started_threads;  // known only if it exited normally
};

enum { FLAKECOV_LONGEST_REQUEST = 1 << 22 };
