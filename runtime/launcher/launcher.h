#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "runtime/launch_result.h"

// A test's output on its way to the test runner, which would keep gigabytes of it in memory.
struct recording {
  int file;
  bool forwards_all;  // else only the head and the tail
  struct flakecov_launch_result result;
};

void save_result(const struct recording* recording);

// Takes what is ready from `source`, and passes it on to `target`. False at the end of the stream.
bool record_output(struct recording* recording, int source, int target);

// Passes on the tail that was held back.
void forward_tail(const struct recording* recording, int target);

// Kills every process below this one, which must be a subreaper, and waits for them.
void kill_descendants(void);
