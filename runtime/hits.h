// What probed code and the runtime agree on. A probe loads its slot, a byte, and stores 1 if it was 0, both as relaxed
// atomics.
//
// Projects test which symbols their libraries define and need, so an object shares none with the runtime. It has a
// static array for the pages of the table that hold its slots, and describes that in a section of its own. The runtime
// maps the trace's table over each such window.
#pragma once

#include <stdint.h>

#define FLAKECOV_SLOT_COUNT 65536

// The largest page size of the platform, since the trace's table is mapped over the array.
#define FLAKECOV_X86_PAGE_SIZE 4096
#define FLAKECOV_LARGEST_PAGE_SIZE 65536
#if defined(__x86_64__) || defined(__i386__)
#define FLAKECOV_TABLE_ALIGNMENT FLAKECOV_X86_PAGE_SIZE
#else
#define FLAKECOV_TABLE_ALIGNMENT FLAKECOV_LARGEST_PAGE_SIZE
#endif

#define FLAKECOV_WINDOW_SECTION "flakecov_windows"

// Its alignment is its size, so that the section is an array.
struct __attribute__((aligned(32))) flakecov_window {
  unsigned char* hits;
  uint32_t first_slot;  // this and the size are multiples of FLAKECOV_TABLE_ALIGNMENT
  uint32_t size;
  unsigned char was_hit;  // a probe sets it before its slot, which also keeps linkers from dropping the section
};
