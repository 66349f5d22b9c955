// The watcher is preloaded into every process of a test, and logs the files that it touches by wrapping the C library.
// It cannot see system calls that a program makes by itself, nor anything in a static program.
#pragma once

#include <errno.h>

#include "runtime/trace_writer.h"

// NULL if this process is not traced.
struct flakecov_header* watched_trace(void);
const char* watched_trace_path(void);
const char* watcher_path(void);  // as LD_PRELOAD names it

// `path` is relative to the open folder `base`, or to AT_FDCWD; if it is empty, `base` itself is meant. Both keep
// errno.
void note_access(enum flakecov_access access, int base, const char* path);
struct flakecov_record* note_path(struct flakecov_record like, int base, const char* path);

// Around an attempt to open a file with the flags of open(). The first returns the path to open.
const char* before_open(int base, const char* path, int flags);
void after_open(int base, const char* path, int flags, bool opened);

// A change that failed has at most learnt whether the file is there.
static inline void note_change(enum flakecov_access change, int base, const char* path, bool changed) {
  note_access(changed ? change : FLAKECOV_LOOK, base, path);
}

// The definition that a wrapper hides: the C library's, a sanitizer's, or that of another preloaded library.
struct next_function {
  const char* name;
  void* address;
};
void* find_next(struct next_function* function);
void find_all_next(void);

// Starts the definition of a wrapper. Its C name differs from its symbol, which keeps it clear of the C library's
// declarations and their redirections.
#define WRAPPER(type, name, parameters)                                                                  \
  __attribute__((used, section("next_functions"))) static struct next_function next_##name = {#name, 0}; \
  REPLACEMENT(type, name, parameters)

// The same for a function that does not call the one that it hides.
#define REPLACEMENT(type, name, parameters)                                          \
  __attribute__((visibility("default"))) type wrap_##name parameters __asm__(#name); \
  type wrap_##name parameters

#define NEXT(name) ((__typeof__(&wrap_##name))find_next(&next_##name))
