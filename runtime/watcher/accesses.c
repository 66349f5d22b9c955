// Turns a wrapped call's path into a record: absolute, and logged once in an interval.
#include "runtime/watcher/python.h"
#include "runtime/watcher/watcher.h"

static bool is_of_the_system(const char* path) {
  if (guest_after(path, "/dev/")) return !guest_after(path, "/dev/shm/");
  return guest_after(path, "/proc/") || guest_after(path, "/sys/");
}

// A build tool looks at every source to see what is out of date, which says nothing about the tests that it starts.
static bool is_build_tool(void) {
  const char* name = program_invocation_short_name;
  return guest_equal(name, "make") || guest_equal(name, "gmake") || guest_equal(name, "ninja");
}

// valgrind opens the program that it is about to run, to learn its platform.
static bool is_valgrind(void) {
  const char* name = program_invocation_short_name;
  return guest_equal(name, "valgrind") || guest_equal(name, "valgrind.bin");
}

// Forgetting is harmless, so this is a cache. Most processes touch few files, and get by on one page of it.
static uint64_t* remembered(uint64_t hash) {
  enum { few = 256, many = 1 << 17 };
  static uint64_t hashes[many];
  static unsigned lookups;
  const bool is_busy = __atomic_load_n(&lookups, __ATOMIC_RELAXED) > 16 * few;
  if (!is_busy) __atomic_fetch_add(&lookups, 1, __ATOMIC_RELAXED);
  return &hashes[(hash >> 32) % (is_busy ? many : few)];
}

static struct flakecov_record* log_path(struct flakecov_header* trace, struct flakecov_record like, const char* folder,
                                        const char* path) {
  if (like.kind != FLAKECOV_RECORD_ACCESS) return __flakecov_log_path(trace, like, folder, path);
  if (is_of_the_system(folder[0] != '\0' ? folder : path)) return NULL;
  const uint64_t interval = __atomic_load_n(&trace->boundaries, __ATOMIC_SEQ_CST);
  const uint64_t hash = guest_hash(guest_hash(guest_hash((interval << 8 | like.detail) + 1, ""), folder), path);
  uint64_t* place = remembered(hash);
  if (__atomic_load_n(place, __ATOMIC_RELAXED) == hash) return NULL;
  struct flakecov_record* record = __flakecov_log_path(trace, like, folder, path);
  __atomic_store_n(place, hash, __ATOMIC_RELAXED);
  return record;
}

// Not inlined, so that an absolute path needs no large buffer on what may be a small stack.
__attribute__((noinline)) static struct flakecov_record* log_relative_path(struct flakecov_header* trace,
                                                                           struct flakecov_record like, int base,
                                                                           const char* path) {
  char folder[guest_path_limit];
  char link[32];
  guest_append_number(guest_append(link, "/proc/self/fd/"), (unsigned)base);
  const long cwd_length = base == AT_FDCWD ? SYSTEM_CALL(getcwd, folder, sizeof folder) : 0;
  if (base == AT_FDCWD ? cwd_length > 0 : guest_read_link(link, folder)) {
    return folder[0] == '/' ? log_path(trace, like, folder, path) : NULL;
  }
  // A removed folder or a closed descriptor leads to no file.
  const bool leads_somewhere = base == AT_FDCWD ? cwd_length != -ENOENT : SYSTEM_CALL(fcntl, base, F_GETFD) >= 0;
  if (leads_somewhere) flakecov_note_loss(trace, FLAKECOV_LOST_PATH);
  return NULL;
}

struct flakecov_record* note_path(struct flakecov_record like, int base, const char* path) {
  struct flakecov_header* trace = watched_trace();
  if (trace == NULL || path == NULL || (path[0] == '\0' && base == AT_FDCWD)) return NULL;
  const char* through_proc = guest_after(path, "/proc/self/cwd/");
  if (through_proc != NULL && like.kind == FLAKECOV_RECORD_ACCESS) return note_path(like, AT_FDCWD, through_proc);
  return path[0] == '/' ? log_path(trace, like, "", path) : log_relative_path(trace, like, base, path);
}

void note_access(enum flakecov_access access, int base, const char* path) {
  const bool only_looks = access == FLAKECOV_LOOK || access == FLAKECOV_MISS;
  if (only_looks && (path == NULL || path[0] == '\0')) return;
  if (access == FLAKECOV_LOOK && is_build_tool()) return;
  // For any other program, the listings tell it all.
  if (access == FLAKECOV_MATCH && !is_build_tool()) return;
  if (is_python_importing(access, base, path) || (access == FLAKECOV_LIST && is_build_tool())) access = FLAKECOV_SURVEY;
  if (access == FLAKECOV_READ && is_valgrind()) access = FLAKECOV_RUN;
  note_path((struct flakecov_record){.kind = FLAKECOV_RECORD_ACCESS, .detail = (uint8_t)access}, base, path);
}

void note_lookup(enum flakecov_access access, int base, const char* path, bool succeeded) {
  if (!succeeded && errno == EFAULT) return;
  const bool is_missing = !succeeded && errno == ENOENT;
  if (access == FLAKECOV_LOOK && is_missing && is_build_tool()) return;
  note_access(is_missing ? FLAKECOV_MISS : access, base, path);
}

void note_presence(int base, const char* path) {
  if (watched_trace() == NULL || is_build_tool()) return;
  note_access(is_missing(base, path) ? FLAKECOV_MISS : FLAKECOV_LOOK, base, path);
}

void note_address(enum flakecov_access access, const char* name) {
  struct flakecov_header* trace = watched_trace();
  if (trace == NULL) return;
  log_path(trace, (struct flakecov_record){.kind = FLAKECOV_RECORD_ACCESS, .detail = (uint8_t)access}, "", name);
}

// O_TMPFILE includes O_DIRECTORY, and makes a file that has no name.
static bool opens_no_contents(int flags) { return (flags & (O_PATH | O_DIRECTORY)) != 0; }

static bool opens_to_write(int flags) {
  return !opens_no_contents(flags) && ((flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC)) != 0);
}

bool is_missing(int base, const char* path) { return SYSTEM_CALL(faccessat, base, path, F_OK) == -ENOENT; }

struct opening before_open(int base, const char* path, int flags) {
  struct opening opening = {base, path, flags, (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)};
  struct flakecov_header* trace = watched_trace();
  if (trace == NULL || path == NULL || !opens_to_write(flags)) return opening;
  // Cutting the trace short would kill every process of the test with SIGBUS.
  if (guest_equal(path, watched_trace_path())) {
    flakecov_note_loss(trace, FLAKECOV_LOST_OVERWRITTEN);
    opening.path = "/dev/null";
  } else if ((flags & (O_CREAT | O_EXCL | O_TRUNC)) == O_CREAT) {
    opening.creates = is_missing(base, path);
  }
  return opening;
}

void after_open(struct opening opening, bool opened) {
  const int flags = opening.flags;
  const bool discards = opening.creates || (flags & O_TRUNC) != 0;
  const bool needs_only_the_file = opens_no_contents(flags) || (flags & (O_CREAT | O_TRUNC)) == O_TRUNC;
  if (needs_only_the_file) {
    note_lookup(FLAKECOV_LOOK, opening.base, opening.path, opened);
  } else if ((flags & O_ACCMODE) != O_WRONLY && !discards) {
    note_lookup(FLAKECOV_READ, opening.base, opening.path, opened);
  }
  if (!opens_to_write(flags)) return;
  const enum flakecov_access change = opening.creates ? FLAKECOV_CREATE : discards ? FLAKECOV_REPLACE : FLAKECOV_WRITE;
  note_change(change, opening.base, opening.path, opened);
}
