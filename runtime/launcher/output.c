#include <errno.h>
#include <unistd.h>

#include "runtime/launcher/launcher.h"

static char chunk[1 << 16];

static size_t smaller(uint64_t one, uint64_t other) { return one < other ? one : other; }

// Where the byte at `position` in the output is kept, and how many may follow it there.
static off_t place_of(uint64_t position, size_t* room) {
  const size_t start = sizeof(struct flakecov_launch_result);
  if (position < FLAKECOV_OUTPUT_HEAD) {
    *room = FLAKECOV_OUTPUT_HEAD - position;
    return (off_t)(start + position);
  }
  const size_t in_ring = (position - FLAKECOV_OUTPUT_HEAD) % FLAKECOV_OUTPUT_TAIL;
  *room = FLAKECOV_OUTPUT_TAIL - in_ring;
  return (off_t)(start + FLAKECOV_OUTPUT_HEAD + in_ring);
}

static void write_all(int target, const char* bytes, size_t size) {
  for (ssize_t written; size > 0 && (written = write(target, bytes, size)) > 0; size -= written) bytes += written;
}

void save_result(const struct recording* recording) {
  // On a full disk the result stays unfinished, which the runner reports.
  (void)!pwrite(recording->file, &recording->result, sizeof recording->result, 0);
}

bool record_output(struct recording* recording, int source, int target) {
  const uint64_t position = recording->result.output_size;
  size_t room;
  const off_t place = place_of(position, &room);
  const ssize_t size = read(source, chunk, smaller(room, sizeof chunk));
  if (size <= 0) return size < 0 && errno == EINTR;
  (void)!pwrite(recording->file, chunk, size, place);
  recording->result.output_size += size;
  save_result(recording);
  if (recording->forwards_all || position < FLAKECOV_OUTPUT_HEAD) write_all(target, chunk, size);
  return true;
}

void forward_tail(const struct recording* recording, int target) {
  const uint64_t end = recording->result.output_size;
  if (recording->forwards_all || end <= FLAKECOV_OUTPUT_HEAD) return;
  for (uint64_t position = end - smaller(end - FLAKECOV_OUTPUT_HEAD, FLAKECOV_OUTPUT_TAIL); position < end;) {
    size_t room;
    const off_t place = place_of(position, &room);
    const ssize_t size = pread(recording->file, chunk, smaller(smaller(room, end - position), sizeof chunk), place);
    if (size <= 0) return;
    write_all(target, chunk, size);
    position += size;
  }
}
