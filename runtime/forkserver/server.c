// Most of a short test's time goes into loading and relocating its libraries. Preloaded, this stops a program just
// after that and forks a copy for each request. It is linked with -z initfirst, so no constructor has run yet, not even
// the C library's or a sanitizer's: each copy runs them all, as a new process would. Copies do share where the kernel
// put the code and the stack.
#include <sys/single_threaded.h>

#include "runtime/fork_protocol.h"
#include "runtime/guest.h"

static struct flakecov_fork_answer* answer;  // shared with the copies

__attribute__((destructor)) static void note_threads(void) {
  if (!__libc_single_threaded) answer->started_threads = true;
}

static void leave(void) { SYSTEM_CALL(exit_group, 125); }

static void receive(void* target, size_t size) {
  for (char* at = target; size > 0;) {
    const long count = SYSTEM_CALL(read, STDIN_FILENO, at, size);
    if (count <= 0) leave();
    at += count;
    size -= count;
  }
}

// This library is the first of LD_PRELOAD. Programs that the test starts must not become servers too.
static void leave_preload(char** environment) {
  static const char name[] = "LD_PRELOAD=";
  while (*environment != NULL && guest_after(*environment, name) == NULL) ++environment;
  if (*environment == NULL) return;
  char* rest = *environment;
  while (*rest != '\0' && *rest != ':') ++rest;
  if (*rest == ':') {
    *environment = rest + 1 - guest_length(name);
    guest_copy(*environment, name, guest_length(name));
    return;
  }
  for (; *environment != NULL; ++environment) environment[0] = environment[1];
}

// As the kernel does for a new process. Tests flake on the order of pointers in a hash table.
static void move_heap(void) {
  enum { page = 4096, most_pages = 4096 };
  uint16_t random = 0;
  SYSTEM_CALL(getrandom, &random, sizeof random, 0);
  const long end = SYSTEM_CALL(brk, 0);
  SYSTEM_CALL(brk, end + (long)(random % most_pages) * page);
}

static void become_test(int count, char** words, char* request) {
  for (int index = 0; index < count; ++index, request += guest_length(request) + 1) words[index] = request;
  guest_close(STDIN_FILENO);
  SYSTEM_CALL(openat, AT_FDCWD, "/dev/null", O_RDONLY);
  move_heap();
}

__attribute__((constructor)) static void serve(int count, char** words, char** environment) {
  leave_preload(environment);
  char* request = guest_map(NULL, FLAKECOV_LONGEST_REQUEST, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  answer = guest_map(NULL, sizeof *answer, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (;;) {
    uint32_t size;
    receive(&size, sizeof size);
    if (request == NULL || answer == NULL || size > FLAKECOV_LONGEST_REQUEST) leave();
    receive(request, size);
    answer->started_threads = false;
    // Sanitizers intercept fork, and have not started yet.
    const pid_t copy = _Fork();
    if (copy == 0) return become_test(count, words, request);
    if (copy < 0 || SYSTEM_CALL(wait4, copy, &answer->wait_status, 0, NULL) != copy) leave();
    SYSTEM_CALL(write, STDIN_FILENO, answer, sizeof *answer);
  }
}
