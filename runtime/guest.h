// Strings and system calls for code that lives in the user's process. The C library's own versions will not do: tests
// mock them, and sanitizers and our watcher intercept them.
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#include "runtime/system_call.h"

enum { guest_path_limit = 4096 };

static inline size_t guest_length(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

// Returns the end of the copy.
static inline char* guest_copy(char* to, const char* from, size_t length) {
  for (; length >= 8; length -= 8, to += 8, from += 8) __builtin_memcpy(to, from, 8);
  for (; length > 0; --length) *to++ = *from++;
  return to;
}

// Returns the address of the zero byte that ends the copy.
static inline char* guest_append(char* to, const char* text) {
  return guest_copy(to, text, guest_length(text) + 1) - 1;
}

static inline char* guest_append_number(char* to, unsigned number) {
  if (number >= 10) to = guest_append_number(to, number / 10);
  to[0] = (char)('0' + number % 10);
  to[1] = '\0';
  return to + 1;
}

// What follows `prefix`, or NULL if the text does not start with it.
static inline const char* guest_after(const char* text, const char* prefix) {
  while (*prefix != '\0') {
    if (*text++ != *prefix++) return NULL;
  }
  return text;
}

static inline bool guest_equal(const char* one, const char* other) {
  const char* rest = guest_after(one, other);
  return rest != NULL && *rest == '\0';
}

static inline bool guest_holds(const char* text, char wanted) {
  while (*text != '\0' && *text != wanted) ++text;
  return *text != '\0';
}

static inline uint64_t guest_hash(uint64_t hash, const char* text) {
  for (; *text != '\0'; ++text) hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
  return (hash ^ (hash >> 29)) * UINT64_C(0xbf58476d1ce4e5b9);
}

// `prefix` is a name and "=". The last entry if there are several, as for the loader; NULL if there is none.
static inline char** guest_entry(char* const* environment, const char* prefix) {
  char* const* found = NULL;
  for (; environment != NULL && *environment != NULL; ++environment) {
    if (guest_after(*environment, prefix)) found = environment;
  }
  return (char**)found;
}

static inline const char* guest_variable(char* const* environment, const char* prefix) {
  char** entry = guest_entry(environment, prefix);
  return entry != NULL ? guest_after(*entry, prefix) : NULL;
}

static inline int guest_open(const char* path, int flags) {
  return (int)SYSTEM_CALL(openat, AT_FDCWD, path, flags | O_CLOEXEC);
}

static inline void guest_close(int descriptor) { SYSTEM_CALL(close, descriptor); }

static inline unsigned guest_pid(void) { return (unsigned)SYSTEM_CALL(getpid); }

// NULL if it fails.
static inline void* guest_map(void* address, size_t size, int flags, int descriptor, size_t offset) {
#ifdef SYS_mmap2
  const long mapped = SYSTEM_CALL(mmap2, address, size, PROT_READ | PROT_WRITE, flags, descriptor, offset / 4096);
#else
  const long mapped = SYSTEM_CALL(mmap, address, size, PROT_READ | PROT_WRITE, flags, descriptor, offset);
#endif
  return (unsigned long)mapped >= -4095UL ? NULL : (void*)mapped;  // NOLINT(performance-no-int-to-ptr)
}

// Both fill a buffer of guest_path_limit bytes.
static inline bool guest_read_link(const char* link, char* target) {
  const long length = SYSTEM_CALL(readlinkat, AT_FDCWD, link, target, guest_path_limit - 1);
  if (length > 0) target[length] = '\0';
  return length > 0;
}

static inline bool guest_current_folder(char* folder) { return SYSTEM_CALL(getcwd, folder, guest_path_limit) > 0; }
