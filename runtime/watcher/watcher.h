// The watcher is preloaded into every process of a test, and logs the files that it touches by wrapping the C library.
// It cannot see system calls that a program makes by itself, nor anything in a static program.
#pragma once

#include <errno.h>

#include "runtime/loaded_objects.h"
#include "runtime/trace_writer.h"

// NULL if this process is not traced.
struct flakecov_header* watched_trace(void);
const char* watched_trace_path(void);
const char* watcher_path(void);  // as LD_PRELOAD names it

// `path` is relative to the open folder `base`, or to AT_FDCWD; if it is empty, `base` itself is meant. Both keep
// errno.
void note_access(enum flakecov_access access, int base, const char* path);
struct flakecov_record* note_path(struct flakecov_record like, int base, const char* path);

// For what processes share by a name outside the file system.
void note_address(enum flakecov_access access, const char* name);

// After a call that reads or examines a path. It keeps errno, and needs it as the call left it.
void note_lookup(enum flakecov_access access, int base, const char* path, bool succeeded);

// Asks the kernel whether nothing has this name.
bool is_missing(int base, const char* path);

// For a call whose result does not tell whether this path was there.
void note_presence(int base, const char* path);

// A change that failed has at most learnt whether the file is there, or that the folder is not empty.
static inline void note_change(enum flakecov_access change, int base, const char* path, bool changed) {
  note_lookup(changed ? change : errno == ENOTEMPTY ? FLAKECOV_LIST : FLAKECOV_LOOK, base, path, changed);
}

// As fstatat64, which glibc exports only from 2.33, and logged.
int examine(int base, const char* path, void* status, int flags);

struct opening {
  int base;
  const char* path;  // the one to open
  int flags;         // of open()
  bool creates;
};

// Around an attempt to open a file.
struct opening before_open(int base, const char* path, int flags);
void after_open(struct opening opening, bool opened);

void check_asan_order(const struct link_map* watcher);

// The definition that a wrapper hides: the C library's, a sanitizer's, or that of another preloaded library.
struct next_function {
  const char* name;
  enum symbol_version version;
  void* address;
};
void* find_next(struct next_function* function);

// Starts the definition of a wrapper. Its C name differs from its symbol, which keeps it clear of the C library's
// declarations and their redirections.
#define WRAPPER(type, name, parameters)                                    \
  static struct next_function next_##name = {#name, version_as_linked, 0}; \
  REPLACEMENT(type, name, parameters)

// The same for a function that does not call the one that it hides.
#define REPLACEMENT(type, name, parameters)                                          \
  __attribute__((visibility("default"))) type wrap_##name parameters __asm__(#name); \
  type wrap_##name parameters

#define NEXT(name) ((__typeof__(&wrap_##name))find_next(&next_##name))

// A function of the C library for our own use, whatever the executable defines by that name.
#define UNMOCKED(name)                                              \
  ({                                                                \
    static struct next_function next = {#name, default_version, 0}; \
    (__typeof__(&(name)))find_next(&next);                          \
  })
