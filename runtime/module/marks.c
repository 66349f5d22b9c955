// Logs what a test framework is doing, and cuts the hits into intervals as it goes.
#include <time.h>

#include "runtime/flakecov.h"
#include "runtime/module/module.h"

enum { longest_text = 4096 };

static uint32_t run;    // this process's number among those that ran a framework, from 1
static bool* owns_run;  // on a page that fork leaves empty in the child
static bool in_case;
static bool has_message;

// Slots are cleared only once their record is whole, so a kill at any moment loses none.
static void drain_slots(struct flakecov_header* trace, unsigned char* table, const uint16_t* slots, size_t count) {
  struct flakecov_record* record = __flakecov_begin_record(trace, count * sizeof *slots);
  if (record == NULL) return;
  guest_copy((char*)(record + 1), (const char*)slots, count * sizeof *slots);
  record->detail = (uint8_t)(-count % 4);
  __flakecov_commit_record(trace, record, FLAKECOV_RECORD_HITS);
  for (size_t index = 0; index < count; ++index) __atomic_store_n(&table[slots[index]], 0, __ATOMIC_RELAXED);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  record->value = (uint32_t)__atomic_load_n(&trace->cursor, __ATOMIC_SEQ_CST);
}

static void drain_table(struct flakecov_header* trace) {
  enum { batch = 256, stride = sizeof(uint64_t) };
  unsigned char* table = (unsigned char*)trace + trace->size - FLAKECOV_SLOT_COUNT;
  const size_t slot_count = trace->slot_count;
  uint16_t slots[batch + stride];
  size_t count = 0;
  for (size_t first = 0; first < slot_count; first += stride) {
    if (__atomic_load_n((uint64_t*)(table + first), __ATOMIC_RELAXED) == 0) continue;
    for (size_t slot = first; slot < first + stride; ++slot) {
      if (__atomic_load_n(&table[slot], __ATOMIC_RELAXED) != 0) slots[count++] = (uint16_t)slot;
    }
    if (count >= batch) {
      drain_slots(trace, table, slots, count);
      count = 0;
    }
  }
  if (count > 0) drain_slots(trace, table, slots, count);
}

static size_t kept_length(const char* text) {
  const size_t length = text != NULL ? guest_length(text) : 0;
  return length < longest_text ? length : longest_text;
}

// Tests replace clock_gettime with fake clocks, whose ticks we must not use up.
static uint64_t nanoseconds_now(void) {
  struct timespec now = {0, 0};
  SYSTEM_CALL(clock_gettime, CLOCK_REALTIME, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void log_mark(struct flakecov_header* trace, enum flakecov_event event, const char* group, const char* text,
                     const char* file, int number) {
  const bool is_boundary = event <= FLAKECOV_CASE_FINISHED;
  if (is_boundary) drain_table(trace);
  const size_t group_length = kept_length(group);
  const size_t text_length = kept_length(text);
  const size_t file_length = kept_length(file);
  struct flakecov_record* record =
      __flakecov_begin_record(trace, sizeof(struct flakecov_mark_head) + group_length + text_length + file_length + 3);
  if (record == NULL) return;
  record->detail = (uint8_t)event;
  record->value = run;
  struct flakecov_mark_head* head = (struct flakecov_mark_head*)(record + 1);
  head->nanoseconds = is_boundary ? nanoseconds_now() : 0;
  head->number = number;
  char* end = guest_copy((char*)(head + 1), group, group_length);
  if (group_length > 0) *end++ = '.';
  guest_copy(guest_copy(end, text, text_length) + 1, file, file_length);
  __flakecov_commit_record(trace, record, FLAKECOV_RECORD_MARK);
  if (is_boundary) __atomic_fetch_add(&trace->boundaries, 1, __ATOMIC_SEQ_CST);
}

static void start_run(struct flakecov_header* trace, const char* framework) {
  if (owns_run == NULL) {
    owns_run = guest_map(NULL, sizeof *owns_run, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (owns_run == NULL) return;
    SYSTEM_CALL(madvise, owns_run, sizeof *owns_run, MADV_WIPEONFORK);
  }
  *owns_run = true;
  run = __atomic_add_fetch(&trace->runs, 1, __ATOMIC_SEQ_CST);
  char program[guest_path_limit];
  if (!guest_read_link("/proc/self/exe", program)) program[0] = '\0';
  log_mark(trace, FLAKECOV_RUN_STARTED, "", framework, program, (int)guest_pid());
}

static bool is_running(void) { return owns_run != NULL && *owns_run; }

static void mark(struct flakecov_header* trace, enum flakecov_event event, const char* group, const char* text,
                 const char* file, int number) {
  // A child that a case forked is part of that case, whatever its copy of the framework goes on to report.
  if (!is_running() && in_case) return;
  if (event == FLAKECOV_RUN_STARTED) {
    start_run(trace, text);
    return;
  }
  if (event == FLAKECOV_SELECTION_FINISHED) {
    if (__flakecov_lists_only()) SYSTEM_CALL(exit_group, 0);
    return;
  }
  if (!is_running() && (event == FLAKECOV_CASE_STARTED || event == FLAKECOV_CASE_SELECTED)) start_run(trace, "custom");
  if (!is_running()) return;
  if (event == FLAKECOV_CASE_MESSAGE && __atomic_exchange_n(&has_message, true, __ATOMIC_RELAXED)) return;
  if (event == FLAKECOV_CASE_STARTED || event == FLAKECOV_CASE_FINISHED) {
    in_case = event == FLAKECOV_CASE_STARTED;
    __atomic_store_n(&has_message, false, __ATOMIC_RELAXED);
  }
  log_mark(trace, event, group, text, file, number);
}

void __flakecov_mark(enum flakecov_event event, const char* group, const char* text, const char* file, int number) {
  struct flakecov_header* trace = __flakecov_trace();
  if (trace != NULL && trace->magic == FLAKECOV_TRACE_MAGIC) mark(trace, event, group, text, file, number);
}
