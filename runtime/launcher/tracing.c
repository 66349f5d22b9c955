#include "runtime/launcher/tracing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "runtime/launch_result.h"
#include "runtime/program_file.h"
#include "runtime/trace_writer.h"

static char* joined(const char* first, const char* second) {
  char* text;
  if (asprintf(&text, "%s%s", first, second) < 0) fail("allocate");
  return text;
}

int create_file(const struct options* options, const char* suffix) {
  const int file = open(joined(options->files, suffix), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) fail("create a file in the temporary folder");
  return file;
}

// A probe that stores into a hole on a full disk would die of SIGBUS and leave no hit, so the table gets its room now.
static void create_trace(const struct options* options) {
  static char zeros[FLAKECOV_SLOT_COUNT];
  const struct flakecov_header header = {.magic = FLAKECOV_TRACE_MAGIC,
                                         .size = options->trace_size,
                                         .cursor = sizeof header,
                                         .slot_count = options->slot_count,
                                         .list_only = options->list_only};
  const int file = create_file(options, FLAKECOV_TRACE_SUFFIX);
  if (ftruncate(file, (off_t)header.size) != 0 ||
      pwrite(file, zeros, header.slot_count, (off_t)header.size - FLAKECOV_SLOT_COUNT) != (ssize_t)header.slot_count ||
      write(file, &header, sizeof header) != sizeof header) {
    fail("write the trace");
  }
  // A descriptor that the test is meant to inherit is left alone.
  if (fcntl(FLAKECOV_LAUNCHER_DESCRIPTOR, F_GETFD) < 0) dup3(file, FLAKECOV_LAUNCHER_DESCRIPTOR, O_CLOEXEC);
  if (file != FLAKECOV_LAUNCHER_DESCRIPTOR) close(file);
}

// The test's own libraries stay. The watcher of an enclosing run of flakecov goes, or both would log each call.
static void preload(const char* watcher, bool is_wanted) {
  char* libraries = joined(is_wanted ? watcher : "", "");
  char* own = getenv("LD_PRELOAD");
  for (char* library; (library = strsep(&own, ": ")) != NULL;) {
    if (library[0] != '\0' && strcmp(basename(library), basename(watcher)) != 0) {
      libraries = joined(joined(libraries, libraries[0] != '\0' ? ":" : ""), library);
    }
  }
  libraries[0] != '\0' ? setenv("LD_PRELOAD", libraries, 1) : unsetenv("LD_PRELOAD");
}

static bool is_foreign(const char* program) {
  const char* folders = getenv("PATH") != NULL ? getenv("PATH") : FLAKECOV_DEFAULT_PATH;
  char path[strlen(folders) + strlen(program) + 2];
  __flakecov_search_program(folders, program, path, NULL);
  return __flakecov_is_foreign(AT_FDCWD, path);
}

static void mark_descendants(void) {
  struct rlimit limit;
  if (getrlimit(FLAKECOV_MARKED_LIMIT, &limit) != 0 || limit.rlim_cur != limit.rlim_max || limit.rlim_max == 0) return;
  limit.rlim_cur = limit.rlim_max > INT32_MAX ? INT32_MAX : limit.rlim_max - 1;
  setrlimit(FLAKECOV_MARKED_LIMIT, &limit);
}

struct flakecov_record* start_tracing(const struct options* options) {
  create_trace(options);
  const char* path = joined(options->files, FLAKECOV_TRACE_SUFFIX);
  setenv(FLAKECOV_TRACE_VARIABLE, path, 1);
  preload(options->watcher, !is_foreign(options->words[0]));
  mark_descendants();

  struct flakecov_header* trace = __flakecov_open_trace(path, NULL, 0);
  if (trace == NULL) fail("map the trace");
  const char* program = options->words[0];
  char folder[guest_path_limit] = "";
  if (program[0] != '/' && strchr(program, '/') != NULL) guest_current_folder(folder);
  const struct flakecov_record run = {.kind = FLAKECOV_RECORD_ACCESS, .detail = FLAKECOV_RUN};
  __flakecov_log_path(trace, run, folder, program);
  return __flakecov_log_path(trace, (struct flakecov_record){.kind = FLAKECOV_RECORD_LAUNCH}, folder, program);
}
