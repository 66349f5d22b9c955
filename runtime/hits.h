// What probed code and the runtime agree on. A probe loads its byte of `unsigned char __flakecov_hits[]` (hidden, one
// array in each executable or shared library) and stores 1 if it was 0, both as relaxed atomics.
#pragma once

#define FLAKECOV_SLOT_COUNT 65536

// The largest page size of the platform, since the trace's table is mapped over the array.
#if defined(__x86_64__) || defined(__i386__)
#define FLAKECOV_TABLE_ALIGNMENT 4096
#else
#define FLAKECOV_TABLE_ALIGNMENT 65536
#endif
