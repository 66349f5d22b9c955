// Joins the trace, at the first wrapped call or else when the loader runs our constructor.
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include "runtime/watcher/environment.h"
#include "runtime/watcher/watcher.h"

extern struct next_function __start_next_functions[] __attribute__((visibility("hidden")));
extern struct next_function __stop_next_functions[] __attribute__((visibility("hidden")));

static bool joined;
static struct flakecov_header* trace;

static char trace_path[guest_path_limit];  // a copy: programs overwrite their environment to set their title
static const char* own_path = "";

void* find_next(struct next_function* function) {
  void* address = __atomic_load_n(&function->address, __ATOMIC_RELAXED);
  if (address == NULL) {
    const int saved_errno = errno;
    address = dlsym(RTLD_NEXT, function->name);
    __atomic_store_n(&function->address, address, __ATOMIC_RELAXED);
    errno = saved_errno;
  }
  return address;
}

// Finding them all at start-up would be most of what the watcher costs a short process. But once a program loads
// libraries, a late dlsym could wipe a message that dlerror has yet to return, or wait for the loader's lock for ever.
void find_all_next(void) {
  static bool done;
  if (__atomic_exchange_n(&done, true, __ATOMIC_RELAXED)) return;
  bool found_all = true;
  for (struct next_function* function = __start_next_functions; function < __stop_next_functions; ++function) {
    if (find_next(function) == NULL) found_all = false;
  }
  if (!found_all) dlerror();
}

static void join_trace(void) {
  joined = true;
  const char* named = value_in(environ, FLAKECOV_TRACE_VARIABLE "=");
  if (named == NULL || named[0] == '\0' || guest_length(named) >= sizeof trace_path) return;
  guest_append(trace_path, named);
  trace = __flakecov_open_trace(trace_path, NULL);
  if (trace == NULL) return;
  const struct flakecov_record like = {.kind = FLAKECOV_RECORD_WATCHED, .value = guest_pid()};
  note_path(like, AT_FDCWD, (const char*)getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
}

struct flakecov_header* watched_trace(void) {
  // A sanitizer starts before the C library has set `environ`.
  if (!joined && environ != NULL) {
    const int saved_errno = errno;
    join_trace();
    errno = saved_errno;
  }
  return trace;
}

const char* watched_trace_path(void) { return trace_path; }

static int note_library(struct dl_phdr_info* library, size_t size, void* unused) {
  (void)size;
  (void)unused;
  for (int index = 0; index < library->dlpi_phnum; ++index) {
    const ElfW(Phdr)* segment = &library->dlpi_phdr[index];
    if (segment->p_type == PT_DYNAMIC && library->dlpi_addr + segment->p_vaddr == (uintptr_t)_DYNAMIC) {
      own_path = library->dlpi_name;
      return 0;
    }
  }
  if (guest_holds(library->dlpi_name, '/')) note_access(FLAKECOV_RUN, AT_FDCWD, library->dlpi_name);
  return 0;
}

const char* watcher_path(void) {
  if (own_path[0] == '\0') dl_iterate_phdr(note_library, NULL);
  return own_path;
}

// How the runtime in each executable and library learns the trace's path, even after the environment was emptied.
WRAPPER(const char*, secure_getenv, (const char* name)) {
  if (guest_equal(name, FLAKECOV_TRACE_VARIABLE) && watched_trace() != NULL) return trace_path;
  return NEXT(secure_getenv)(name);
}

__attribute__((constructor)) static void start(void) {
  if (watched_trace() != NULL) watcher_path();
  hide_injected_variables();
}
