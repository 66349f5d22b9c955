#pragma once

#include "runtime/launcher/options.h"
#include "runtime/trace_format.h"

// Makes the trace, and puts it and the watcher into this process's environment. Returns the record of the program's
// launch, whose process is still to be filled in.
struct flakecov_record* start_tracing(const struct options* options);

int create_file(const struct options* options, const char* suffix);
