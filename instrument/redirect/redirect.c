// Preloaded into the user's compiler or linker, so that it reads other text under a file's own name. __FILE__, quoted
// includes, debug information and depfiles then come out as for the original. Files are known by inode, so every
// spelling of a path is caught. redirection.h describes the folder that $FLAKECOV_REDIRECTS names.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int exists(const char* path) { return access(path, F_OK) == 0; }

// Deleted files are kept under their real paths, so the part of `path` that still exists is resolved first.
static int revived(const char* folder, const char* path, char buffer[PATH_MAX]) {
  char start[PATH_MAX];
  char real[PATH_MAX];
  if (snprintf(start, sizeof start, "%s/revived", folder) >= PATH_MAX || !exists(start) || path[0] != '/' ||
      snprintf(start, sizeof start, "%s", path) >= PATH_MAX) {
    return 0;
  }
  for (char* slash; (slash = strrchr(start, '/')) != NULL;) {
    *slash = '\0';
    if (realpath(slash == start ? "/" : start, real) == NULL) continue;
    return snprintf(buffer, PATH_MAX, "%s/revived%s%s", folder, real, path + (slash - start)) < PATH_MAX &&
           exists(buffer);
  }
  return 0;
}

// The path to use in place of `path`, which may be written into `buffer`. An empty path names no file.
static const char* redirected(const char* path, char buffer[PATH_MAX]) {
  const char* folder = getenv("FLAKECOV_REDIRECTS");
  if (folder == NULL) return path;
  const size_t length = strlen(path);
  // A precompiled header would hide the text that we serve.
  if (length > 4 && strcmp(path + length - 4, ".gch") == 0) return "";

  struct stat status;
  if (fstatat(AT_FDCWD, path, &status, 0) != 0) return revived(folder, path, buffer) ? buffer : path;
  const unsigned long long device = status.st_dev;
  const unsigned long long inode = status.st_ino;
  (void)snprintf(buffer, PATH_MAX, "%s/hidden/%llu-%llu", folder, device, inode);
  if (exists(buffer)) return "";
  (void)snprintf(buffer, PATH_MAX, "%s/replaced/%llu-%llu", folder, device, inode);
  return exists(buffer) ? buffer : path;
}

static int open_redirected(const char* path, int flags, va_list rest) {
  char buffer[PATH_MAX];
  const int has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
  return openat(AT_FDCWD, (flags & O_ACCMODE) == O_RDONLY ? redirected(path, buffer) : path, flags, mode);
}

#define DEFINE_OPEN(name)                                  \
  int name(const char* path, int flags, ...) {             \
    va_list rest;                                          \
    va_start(rest, flags);                                 \
    const int result = open_redirected(path, flags, rest); \
    va_end(rest);                                          \
    return result;                                         \
  }
DEFINE_OPEN(open)
DEFINE_OPEN(open64)

// GNU ld reads through these.
#define DEFINE_FOPEN(name)                                                                     \
  FILE* name(const char* path, const char* mode) {                                             \
    char buffer[PATH_MAX];                                                                     \
    FILE* (*next)(const char*, const char*) = NULL;                                            \
    *(void**)&next = dlsym(RTLD_NEXT, #name);                                                  \
    return next(mode[0] == 'r' && !strchr(mode, '+') ? redirected(path, buffer) : path, mode); \
  }
DEFINE_FOPEN(fopen)
DEFINE_FOPEN(fopen64)

// Clang takes a file's size from stat.
int stat(const char* path, struct stat* status) {
  char buffer[PATH_MAX];
  return fstatat(AT_FDCWD, redirected(path, buffer), status, 0);
}

int stat64(const char* path, struct stat64* status) {
  char buffer[PATH_MAX];
  return fstatat64(AT_FDCWD, redirected(path, buffer), status, 0);
}
