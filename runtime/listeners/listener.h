// What the listeners share. Each is compiled with the user's flags, against the user's copy of its framework.
#pragma once

#include "flakecov.h"

// Names the framework in the executable, where the runner can find it without running anything.
#define FLAKECOV_LISTENER_TAG "flakecov-listener:"
#define FLAKECOV_FRAMEWORK(name) \
  static const char* const framework_name = &(FLAKECOV_LISTENER_TAG name)[sizeof FLAKECOV_LISTENER_TAG - 1]

extern "C" __attribute__((visibility("hidden"))) void* __flakecov_trace();
extern "C" __attribute__((visibility("hidden"))) bool __flakecov_lists_only();

// Outside flakecov, no listener is registered.
static inline bool is_traced() { return __flakecov_trace() != nullptr; }

// A case is named `group`.`text`, or `text` if it has no group.
static inline void mark(flakecov_event event, const char* text = "", const char* file = "", int number = 0,
                        const char* group = "") {
  __flakecov_mark(event, group, text, file, number);
}

static inline void mark_outcome(flakecov_event event, flakecov_outcome outcome) { mark(event, "", "", outcome); }

// Only a case's first message is kept.
static inline void mark_failure(const char* message, const char* file, int line) {
  mark(FLAKECOV_CASE_MESSAGE, message, file, line);
}
