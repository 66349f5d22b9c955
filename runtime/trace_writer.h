// Appends to a trace (trace_format.h). Nothing here takes a lock or allocates, so it is safe in signal handlers and
// after fork. It leaves errno alone.
#pragma once

#include "runtime/guest.h"
#include "runtime/trace_format.h"

#pragma GCC visibility push(hidden)

// NULL unless `path` is a trace. The windows' hits so far are copied, and the shared table is mapped over them.
struct flakecov_header* __flakecov_open_trace(const char* path, const struct flakecov_window* windows, size_t count);

// Room for a record whose contents take `size` bytes, at most 500,000. NULL if the log or its disk is full.
struct flakecov_record* __flakecov_begin_record(struct flakecov_header* trace, size_t size);
void __flakecov_commit_record(struct flakecov_header* trace, struct flakecov_record* record,
                              enum flakecov_record_kind kind);

// Logs `folder`/`path`, or `path` alone if `folder` is empty. `like` gives the kind, the detail and the value.
struct flakecov_record* __flakecov_log_path(struct flakecov_header* trace, struct flakecov_record like,
                                            const char* folder, const char* path);

#pragma GCC visibility pop

static inline void flakecov_note_loss(struct flakecov_header* trace, enum flakecov_loss loss) {
  __atomic_store_n(&trace->loss, loss, __ATOMIC_RELAXED);
}
