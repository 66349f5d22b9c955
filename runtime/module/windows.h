// The bounds of a module's section of windows (runtime/hits.h). The linker defines them if any object holds a probe.
#pragma once

#include "runtime/hits.h"

extern const struct flakecov_window first_window[] __asm__("__start_" FLAKECOV_WINDOW_SECTION) __attribute__((weak));
extern const struct flakecov_window end_of_windows[] __asm__("__stop_" FLAKECOV_WINDOW_SECTION) __attribute__((weak));

// GCC drops the visibility attribute from a renamed declaration.
__asm__(".hidden __start_" FLAKECOV_WINDOW_SECTION ", __stop_" FLAKECOV_WINDOW_SECTION);
