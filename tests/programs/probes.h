// A probe as the wrapper writes it, for programs that are compiled without the wrapper.
#pragma once

#include "runtime/hits.h"

static unsigned char hits[FLAKECOV_SLOT_COUNT] __attribute__((aligned(FLAKECOV_TABLE_ALIGNMENT)));
static struct flakecov_window window
    __attribute__((used, section(FLAKECOV_WINDOW_SECTION))) = {hits, 0, sizeof hits, 0};

static inline void hit(int slot) {
  if (__atomic_load_n(&hits[slot], __ATOMIC_RELAXED)) return;
  __atomic_store_n(&window.was_hit, 1, __ATOMIC_RELAXED);
  __atomic_store_n(&hits[slot], 1, __ATOMIC_RELAXED);
}
