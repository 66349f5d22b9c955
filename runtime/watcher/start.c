// Joins the trace, at the first wrapped call or else when the loader runs our constructor.
#include "runtime/watcher/environment.h"
#include "runtime/watcher/watcher.h"

static bool joined;
static struct flakecov_header* trace;

// A copy: programs overwrite their environment to set their title.
__attribute__((visibility("default"))) char trace_path[guest_path_limit] __asm__(FLAKECOV_WATCHED_PATH_SYMBOL);

static const struct link_map* own_object(void) {
  static const struct link_map* known;
  const struct link_map* object = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (object == NULL) __atomic_store_n(&known, object = __flakecov_own_object(), __ATOMIC_RELAXED);
  return object;
}

// A program that asks whether its C library has a function finds our wrapper, and then calls it.
static long lacking_function(void) {
  errno = ENOSYS;
  return -1;
}

void* find_next(struct next_function* function) {
  void* address = __atomic_load_n(&function->address, __ATOMIC_RELAXED);
  if (address == NULL) {
    address = __flakecov_find_symbol(own_object()->l_next, function->name, function->version);
    __atomic_store_n(&function->address, address, __ATOMIC_RELAXED);
  }
  return address != NULL ? address : (void*)lacking_function;
}

static void join_trace(void) {
  joined = true;
  const char* named = guest_variable(environ, FLAKECOV_TRACE_VARIABLE "=");
  if (named == NULL || named[0] == '\0' || guest_length(named) >= sizeof trace_path) return;
  trace = __flakecov_open_trace(named, NULL, 0);
  if (trace == NULL) return;
  guest_append(trace_path, named);
  const struct flakecov_record like = {.kind = FLAKECOV_RECORD_WATCHED, .value = guest_pid()};
  note_path(like, AT_FDCWD, (const char*)__flakecov_auxiliary_value(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
}

struct flakecov_header* watched_trace(void) {
  // A sanitizer starts before the C library has set `environ`.
  if (!joined && environ != NULL) join_trace();
  return trace;
}

const char* watched_trace_path(void) { return trace_path; }

const char* watcher_path(void) { return own_object()->l_name; }

static int note_library(struct dl_phdr_info* library, size_t size, void* unused) {
  (void)size, (void)unused;
  const char* name = library->dlpi_name;
  if (guest_holds(name, '/') && !guest_equal(name, watcher_path())) note_access(FLAKECOV_RUN, AT_FDCWD, name);
  return 0;
}

__attribute__((constructor)) static void start(void) {
  if (watched_trace() != NULL) UNMOCKED(dl_iterate_phdr)(note_library, NULL);
  check_asan_order(own_object());
  hide_injected_variables();
}
