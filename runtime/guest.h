// Strings and system calls for code that lives in the user's process. The C library's own versions will not do: tests
// mock them, and sanitizers and our watcher intercept them.
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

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

static inline int guest_open(const char* path, int flags) {
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC);
}

static inline void guest_close(int descriptor) { syscall(SYS_close, descriptor); }

static inline unsigned guest_pid(void) { return (unsigned)syscall(SYS_getpid); }

// NULL if it fails.
static inline void* guest_map(void* address, size_t size, int flags, int descriptor, size_t offset) {
#ifdef SYS_mmap2
  const long mapped = syscall(SYS_mmap2, address, size, PROT_READ | PROT_WRITE, flags, descriptor, offset / 4096);
#else
  const long mapped = syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, descriptor, offset);
#endif
  return mapped == -1 ? NULL : (void*)mapped;  // NOLINT(performance-no-int-to-ptr)
}

// Both fill a buffer of guest_path_limit bytes.
static inline bool guest_read_link(const char* link, char* target) {
  const long length = syscall(SYS_readlinkat, AT_FDCWD, link, target, guest_path_limit - 1);
  if (length > 0) target[length] = '\0';
  return length > 0;
}

static inline bool guest_current_folder(char* folder) { return syscall(SYS_getcwd, folder, guest_path_limit) > 0; }
