#include "runtime/trace_writer.h"

static bool share_window(struct flakecov_header* trace, int descriptor, const struct flakecov_window* window) {
  if (window->first_slot >= trace->slot_count) return true;
  const size_t offset = trace->size - FLAKECOV_SLOT_COUNT + window->first_slot;
  // Other libraries' constructors may have called into this module.
  for (size_t slot = 0; window->was_hit && slot < window->size; ++slot) {
    if (window->hits[slot] != 0) __atomic_store_n((unsigned char*)trace + offset + slot, 1, __ATOMIC_RELAXED);
  }
  return guest_map(window->hits, window->size, MAP_SHARED | MAP_FIXED, descriptor, offset) != NULL;
}

static struct flakecov_header* map_trace(int descriptor, const struct flakecov_window* windows, size_t count) {
  struct flakecov_header header;
  if (SYSTEM_CALL(read, descriptor, &header, sizeof header) != sizeof header || header.magic != FLAKECOV_TRACE_MAGIC ||
      header.slot_count > FLAKECOV_SLOT_COUNT || header.size <= FLAKECOV_SLOT_COUNT ||
      (uint64_t)SYSTEM_CALL(lseek, descriptor, 0L, SEEK_END) != header.size) {
    return NULL;
  }
  struct flakecov_header* trace = guest_map(NULL, header.size, MAP_SHARED, descriptor, 0);
  // Without this, the first fault reads ahead through the hole.
  if (trace != NULL) SYSTEM_CALL(madvise, trace, (size_t)header.size, MADV_RANDOM);
  bool is_shared = trace != NULL;
  for (size_t index = 0; is_shared && index < count; ++index)
    is_shared = share_window(trace, descriptor, &windows[index]);
  if (!is_shared) {
    const uint32_t loss = FLAKECOV_LOST_MAPPING;
    SYSTEM_CALL(lseek, descriptor, offsetof(struct flakecov_header, loss), SEEK_SET);
    SYSTEM_CALL(write, descriptor, &loss, sizeof loss);
  }
  return trace;
}

struct flakecov_header* __flakecov_open_trace(const char* path, const struct flakecov_window* windows, size_t count) {
  const int descriptor = guest_open(path, O_RDWR);
  if (descriptor < 0) return NULL;
  struct flakecov_header* trace = map_trace(descriptor, windows, count);
  guest_close(descriptor);
  return trace;
}

// A store into a hole on a full disk would kill the test with SIGBUS, and that would look like a flake. So the first
// record on each page asks for the page. Before Linux 5.14 the call fails with another error, and tells nothing.
static bool has_room_on_disk(struct flakecov_header* trace, uint64_t start, uint64_t end) {
  enum { smallest_page = 4096 };
  const size_t first = start - start % FLAKECOV_TABLE_ALIGNMENT;
  if ((start - 1) / smallest_page != (end - 1) / smallest_page &&
      SYSTEM_CALL(madvise, (char*)trace + first, (size_t)end - first, MADV_POPULATE_WRITE) == -EFAULT) {
    flakecov_note_loss(trace, FLAKECOV_LOST_DISK_FULL);
  }
  return __atomic_load_n(&trace->loss, __ATOMIC_RELAXED) != FLAKECOV_LOST_DISK_FULL;
}

struct flakecov_record* __flakecov_begin_record(struct flakecov_header* trace, size_t size) {
  // The test may have overwritten the header, which then no longer says what is safe to touch.
  if (trace->magic != FLAKECOV_TRACE_MAGIC) return NULL;
  const size_t words = (sizeof(struct flakecov_record) + size + 7) / 8;
  const uint64_t offset = __atomic_fetch_add(&trace->cursor, words * 8, __ATOMIC_SEQ_CST);
  if (offset > trace->size - FLAKECOV_SLOT_COUNT - words * 8) {
    flakecov_note_loss(trace, FLAKECOV_LOST_LOG_FULL);
    return NULL;
  }
  if (!has_room_on_disk(trace, offset, offset + words * 8)) return NULL;
  struct flakecov_record* record = (struct flakecov_record*)((char*)trace + offset);
  record->words = (uint16_t)words;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return record;
}

void __flakecov_commit_record(struct flakecov_header* trace, struct flakecov_record* record,
                              enum flakecov_record_kind kind) {
  __atomic_store_n(&record->kind, (uint8_t)kind, __ATOMIC_RELEASE);
  __atomic_fetch_add(&trace->records, 1, __ATOMIC_SEQ_CST);
}

struct flakecov_record* __flakecov_log_path(struct flakecov_header* trace, struct flakecov_record like,
                                            const char* folder, const char* path) {
  const size_t folder_length = guest_length(folder);
  const size_t path_length = guest_length(path);
  if (path_length >= guest_path_limit) return NULL;  // the kernel refuses such a path
  struct flakecov_record* record = __flakecov_begin_record(trace, folder_length + path_length + 2);
  if (record == NULL) return NULL;
  record->detail = like.detail;
  record->value = like.value;
  char* end = guest_copy((char*)(record + 1), folder, folder_length);
  if (folder_length > 1 && path_length > 0) *end++ = '/';
  guest_copy(end, path, path_length);
  __flakecov_commit_record(trace, record, like.kind);
  return record;
}
