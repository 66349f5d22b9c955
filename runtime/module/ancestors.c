// A static program has no watcher to put our variable back when it starts a child with an empty environment.
//
// The search stops at the first environment that sets the variable, even to nothing, and at the latest at the test's
// launcher. So it never passes from one run of flakecov into another that encloses it.
#include <sys/resource.h>

#include "runtime/module/module.h"

static int open_process_file(unsigned pid, const char* name) {
  char path[64];
  guest_append(guest_append_number(guest_append(path, "/proc/"), pid), name);
  return guest_open(path, O_RDONLY);
}

static bool read_variable(unsigned pid, char* value) {
  static const char wanted[] = "\0" FLAKECOV_TRACE_VARIABLE "=";
  const size_t wanted_length = sizeof wanted - 1;
  const int descriptor = open_process_file(pid, "/environ");
  if (descriptor < 0) return false;
  size_t matched = 1;  // as if a zero byte came before the first entry
  size_t length = 0;
  bool complete = false;
  char chunk[1024];
  for (long count; !complete && (count = SYSTEM_CALL(read, descriptor, chunk, sizeof chunk)) > 0;) {
    for (long at = 0; at < count && !complete; ++at) {
      if (matched < wanted_length) {
        matched = chunk[at] == wanted[matched] ? matched + 1 : chunk[at] == '\0';
      } else if (chunk[at] == '\0' || length + 1 == guest_path_limit) {
        complete = true;
      } else {
        value[length++] = chunk[at];
      }
    }
  }
  guest_close(descriptor);
  value[length] = '\0';
  return matched == wanted_length;
}

static bool read_launchers_trace(unsigned pid, char* path) {
  char link[64];
  char* end = guest_append_number(guest_append(link, "/proc/"), pid);
  guest_append_number(guest_append(end, "/fd/"), FLAKECOV_LAUNCHER_DESCRIPTOR);
  const size_t suffix_length = sizeof FLAKECOV_TRACE_SUFFIX - 1;
  const size_t length = guest_read_link(link, path) ? guest_length(path) : 0;
  if (length > suffix_length && guest_equal(path + length - suffix_length, FLAKECOV_TRACE_SUFFIX)) return true;
  path[0] = '\0';
  return false;
}

// The line reads "pid (name) state parent ...", where the name may hold anything.
static unsigned parent_of(unsigned pid) {
  const int descriptor = open_process_file(pid, "/stat");
  if (descriptor < 0) return 0;
  char line[128];
  const long length = SYSTEM_CALL(read, descriptor, line, sizeof line);
  guest_close(descriptor);
  long at = length - 1;
  while (at > 0 && line[at] != ')') --at;
  unsigned parent = 0;
  for (at += sizeof ") S"; at < length && line[at] != ' '; ++at) parent = parent * 10 + (unsigned)(line[at] - '0');
  return parent;
}

// A hard limit of 0 leaves no room for the mark.
static bool may_descend_from_launcher(void) {
  struct rlimit64 limit = {0, 0};
  SYSTEM_CALL(prlimit64, 0, FLAKECOV_MARKED_LIMIT, NULL, &limit);
  return limit.rlim_cur != limit.rlim_max || limit.rlim_max == 0;
}

void __flakecov_find_inherited_trace(char* path) {
  if (!may_descend_from_launcher()) return;
  enum { deepest = 256 };
  unsigned pid = guest_pid();
  for (int depth = 0; depth < deepest && pid != 0; ++depth, pid = parent_of(pid)) {
    if (read_launchers_trace(pid, path) || read_variable(pid, path)) return;
  }
}
