// Tracing makes system calls of its own and maps a large file, which a test that confines itself may not survive. These
// wrappers tell the runner of such a test, while they still can.
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "runtime/watcher/watcher.h"

static void note_confinement(void) {
  struct flakecov_header* trace = watched_trace();
  if (trace == NULL) return;
  __flakecov_log_path(trace, (struct flakecov_record){.kind = FLAKECOV_RECORD_CONFINED}, "", "");
}

// libseccomp installs its filter by a bare system call, but sets no_new_privs first.
WRAPPER(int, prctl, (int option, ...)) {
  unsigned long arguments[4];
  va_list rest;
  va_start(rest, option);
  for (int index = 0; index < 4; ++index) arguments[index] = va_arg(rest, unsigned long);
  va_end(rest);
  if (option == PR_SET_SECCOMP || option == PR_SET_NO_NEW_PRIVS) note_confinement();
  return NEXT(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
}

#define IN_BOTH_SIZES(bits)                                                                                        \
  static int note_limit##bits(int resource, const struct rlimit##bits* limit, int result) {                        \
    const bool limits_memory = result == 0 && limit != NULL && (resource == RLIMIT_AS || resource == RLIMIT_DATA); \
    if (limits_memory && limit->rlim_cur != RLIM##bits##_INFINITY) note_confinement();                             \
    return result;                                                                                                 \
  }                                                                                                                \
  WRAPPER(int, setrlimit##bits, (int resource, const void* limit)) {                                               \
    watched_trace(); /* while there is room to map it */                                                           \
    return note_limit##bits(resource, limit, NEXT(setrlimit##bits)(resource, limit));                              \
  }                                                                                                                \
  WRAPPER(int, prlimit##bits, (pid_t process, int resource, const void* limit, void* old_limit)) {                 \
    watched_trace();                                                                                               \
    return note_limit##bits(resource, limit, NEXT(prlimit##bits)(process, resource, limit, old_limit));            \
  }

IN_BOTH_SIZES()
IN_BOTH_SIZES(64)
