// A lock can be held on a file that is only read, and so sets tests against each other that write nothing. It is logged
// as an address: whoever gets it creates that, and whoever is refused, or may have to wait, looks at it.
#include <stdarg.h>
#include <sys/file.h>

#include "runtime/watcher/watcher.h"

// Not inlined, so that other calls need no large buffer on what may be a small stack.
__attribute__((noinline)) static void note_lock(enum flakecov_access access, int descriptor) {
  char link[32];
  char name[sizeof "lock on " + guest_path_limit];
  guest_append_number(guest_append(link, "/proc/self/fd/"), (unsigned)descriptor);
  if (watched_trace() != NULL && guest_read_link(link, guest_append(name, "lock on "))) note_address(access, name);
}

WRAPPER(int, flock, (int descriptor, int operation)) {
  if ((operation & LOCK_UN) != 0) return NEXT(flock)(descriptor, operation);
  if ((operation & LOCK_NB) == 0) note_lock(FLAKECOV_LOOK, descriptor);
  const int result = NEXT(flock)(descriptor, operation);
  note_lock(result == 0 ? FLAKECOV_CREATE : FLAKECOV_LOOK, descriptor);
  return result;
}

// Databases take these locks very often, and their files link their tests anyway.
static int control(int (*next)(int, int, ...), int descriptor, int command, struct flock* lock) {
  const bool waits = command == F_SETLKW || command == F_OFD_SETLKW;
  if (!waits && command != F_SETLK && command != F_OFD_SETLK) return next(descriptor, command, lock);
  if (waits) note_lock(FLAKECOV_LOOK, descriptor);
  const int result = next(descriptor, command, lock);
  if (result != 0) {
    note_lock(FLAKECOV_LOOK, descriptor);
  } else if (lock->l_type == F_RDLCK && (SYSTEM_CALL(fcntl, descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) {
    note_lock(FLAKECOV_CREATE, descriptor);
  }
  return result;
}

// Its third argument, if it has one, fits a pointer.
#define CONTROLS(name)                                         \
  WRAPPER(int, name, (int descriptor, int command, ...)) {     \
    va_list rest;                                              \
    va_start(rest, command);                                   \
    void* argument = va_arg(rest, void*);                      \
    va_end(rest);                                              \
    return control(NEXT(name), descriptor, command, argument); \
  }

CONTROLS(fcntl)
CONTROLS(fcntl64)
