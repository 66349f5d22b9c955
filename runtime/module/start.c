// Joins the trace before any other code of this executable or shared library runs.
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "runtime/module/module.h"

__attribute__((aligned(FLAKECOV_TABLE_ALIGNMENT))) unsigned char __flakecov_hits[FLAKECOV_SLOT_COUNT];

// Defined by every object that holds a probe.
extern const char __flakecov_probed __attribute__((weak, visibility("hidden")));

static struct flakecov_header* trace;
static char trace_path[guest_path_limit];

struct flakecov_header* __flakecov_trace(void) {
  if (trace == NULL && trace_path[0] != '\0') trace = __flakecov_open_trace(trace_path, NULL);
  return trace;
}

bool __flakecov_lists_only(void) { return __flakecov_trace() != NULL && trace->list_only; }

static int find_own_name(struct dl_phdr_info* module, size_t size, void* name) {
  (void)size;
  for (int index = 0; index < module->dlpi_phnum; ++index) {
    const ElfW(Phdr)* segment = &module->dlpi_phdr[index];
    if (segment->p_type == PT_LOAD && (uintptr_t)&trace - module->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
      *(const char**)name = module->dlpi_name;
      return 1;
    }
  }
  return 0;
}

static void log_module(const char* name, bool is_executable) {
  char found[guest_path_limit];
  found[0] = '\0';
  if (is_executable) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    name = guest_read_link("/proc/self/exe", found) ? "" : (const char*)getauxval(AT_EXECFN);
  }
  if (name[0] != '\0' && name[0] != '/' && !guest_current_folder(found)) flakecov_note_loss(trace, FLAKECOV_LOST_PATH);
  const struct flakecov_record like = {.kind = FLAKECOV_RECORD_MODULE, .detail = is_executable, .value = guest_pid()};
  __flakecov_log_path(trace, like, found, name);
}

static void join_trace(void) {
  // The watcher answers this call even where the variable has left the environment.
  const char* named = secure_getenv(FLAKECOV_TRACE_VARIABLE);
  if (named != NULL) {
    if (guest_length(named) < sizeof trace_path) guest_append(trace_path, named);
  } else if (&__flakecov_probed != NULL && getauxval(AT_SECURE) == 0) {
    __flakecov_find_inherited_trace(trace_path);
  }
  if (trace_path[0] == '\0') return;
  trace = __flakecov_open_trace(trace_path, __flakecov_hits);
  if (trace == NULL) {
    trace_path[0] = '\0';
    return;
  }
  const char* name = "";
  dl_iterate_phdr(find_own_name, (void*)&name);
  log_module(name, name[0] == '\0');
  // Few modules ever log again, and a plug-in may be loaded thousands of times.
  syscall(SYS_munmap, trace, (size_t)trace->size);
  trace = NULL;
}

static void start(void) {
  const int saved_errno = errno;
  join_trace();
  errno = saved_errno;
}

// Ahead of every priority that the constructor attribute allows.
__attribute__((used, section(".init_array.00001"))) static void (*start_entry)(void) = start;
