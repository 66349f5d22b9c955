// Joins the trace before any other code of this executable or shared library runs.
#include "runtime/loaded_objects.h"
#include "runtime/module/module.h"
#include "runtime/module/windows.h"

#pragma weak __environ

static struct flakecov_header* trace;
static char trace_path[guest_path_limit];

struct flakecov_header* __flakecov_trace(void) {
  if (trace == NULL && trace_path[0] != '\0') trace = __flakecov_open_trace(trace_path, NULL, 0);
  return trace;
}

bool __flakecov_lists_only(void) { return __flakecov_trace() != NULL && trace->list_only; }

static void log_module(void) {
  const bool is_executable = __flakecov_is_in_executable(trace_path);
  char found[guest_path_limit];
  found[0] = '\0';
  const char* name = NULL;
  if (is_executable) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    name = guest_read_link("/proc/self/exe", found) ? "" : (const char*)__flakecov_auxiliary_value(AT_EXECFN);
  } else {
    const struct link_map* library = __flakecov_own_object();
    if (library != NULL) name = library->l_name;
  }
  if (name == NULL || (name[0] != '\0' && name[0] != '/' && !guest_current_folder(found))) {
    return flakecov_note_loss(trace, FLAKECOV_LOST_PATH);
  }
  const struct flakecov_record like = {.kind = FLAKECOV_RECORD_MODULE, .detail = is_executable, .value = guest_pid()};
  __flakecov_log_path(trace, like, found, name);
}

// NULL if neither the watcher nor the environment has a word on it.
static const char* named_trace(void) {
  const char* watched =
      __flakecov_find_symbol(__flakecov_first_object(), FLAKECOV_WATCHED_PATH_SYMBOL, default_version);
  if (watched != NULL && watched[0] != '\0') return watched;
  return &__environ != NULL ? guest_variable(__environ, FLAKECOV_TRACE_VARIABLE "=") : NULL;
}

// The kernel's word is out of reach for a static program that has changed its user.
static bool is_privileged(void) {
  return __flakecov_auxiliary_value(AT_SECURE) != 0 ||
         (__flakecov_auxiliary_value(AT_PHDR) == 0 &&
          (SYSTEM_CALL(getuid) != SYSTEM_CALL(geteuid) || SYSTEM_CALL(getgid) != SYSTEM_CALL(getegid)));
}

static void join_trace(void) {
  const size_t window_count = ((uintptr_t)end_of_windows - (uintptr_t)first_window) / sizeof *first_window;
  if (is_privileged()) return;
  const char* named = named_trace();
  if (named != NULL) {
    if (guest_length(named) < sizeof trace_path) guest_append(trace_path, named);
  } else if (window_count > 0) {
    __flakecov_find_inherited_trace(trace_path);
  }
  if (trace_path[0] == '\0') return;
  trace = __flakecov_open_trace(trace_path, first_window, window_count);
  if (trace == NULL) {
    trace_path[0] = '\0';
    return;
  }
  log_module();
  // Few modules ever log again, and a plug-in may be loaded thousands of times.
  SYSTEM_CALL(munmap, trace, trace->size);
  trace = NULL;
}

// Ahead of every priority that the constructor attribute allows.
__attribute__((used, section(".init_array.00001"))) static void (*start_entry)(void) = join_trace;
