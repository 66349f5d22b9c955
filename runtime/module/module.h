// The part of the runtime that is linked into every executable and shared library. Each has a copy of its own.
// It calls no function that a test could mock, and its only imports are two weak ones with reserved names.
#pragma once

#include "runtime/trace_writer.h"

#pragma GCC visibility push(hidden)

// NULL outside flakecov.
struct flakecov_header* __flakecov_trace(void);

// Whether the runner wants only the names of the cases.
bool __flakecov_lists_only(void);

// Finds the trace's path in the first environment, of this process or of its nearest ancestor, that names one. `path`
// has room for guest_path_limit bytes, and is left empty if there is none. Outside a test it opens nothing.
void __flakecov_find_inherited_trace(char* path);

#pragma GCC visibility pop
