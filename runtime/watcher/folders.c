// Wrappers for the calls that list folders. glob and fts work by calls inside the C library, which no
// wrapper sees, so each needs its own way to learn where it went.
// NOLINTBEGIN(bugprone-macro-parentheses)
#include <dirent.h>
#include <fts.h>
#include <glob.h>
#include <sys/stat.h>

#include "runtime/watcher/watcher.h"

static void note_listing(int base, const char* path) {
  if (watched_trace() == NULL) return;
  if (path != NULL && path[0] != '\0' && is_missing(base, path)) note_access(FLAKECOV_MISS, base, path);
  note_access(FLAKECOV_LIST, base, path);
}

#define LISTS(type, name, parameters, arguments, base, path) \
  WRAPPER(type, name, parameters) {                          \
    note_listing(base, path);                                \
    return NEXT(name) arguments;                             \
  }

LISTS(void*, opendir, (const char* path), (path), AT_FDCWD, path)
LISTS(void*, fdopendir, (int folder), (folder), folder, "")

static void close_folder(void* folder) { UNMOCKED(closedir)(folder); }

#define IN_BOTH_SIZES(bits)                                                                                           \
  LISTS(int, scandir##bits, (const char* path, void* entries, void* keep, void* order), (path, entries, keep, order), \
        AT_FDCWD, path)                                                                                               \
  LISTS(int, scandirat##bits, (int base, const char* path, void* entries, void* keep, void* order),                   \
        (base, path, entries, keep, order), base, path)                                                               \
                                                                                                                      \
  static int examine##bits##_for_glob(const char* path, struct stat##bits* status, int flags) {                       \
    if (sizeof *status == sizeof(struct stat64)) return examine(AT_FDCWD, path, status, flags);                       \
    return fstatat##bits(AT_FDCWD, path, status, flags);                                                              \
  }                                                                                                                   \
  static int follow##bits(const char* path, struct stat##bits* status) {                                              \
    return examine##bits##_for_glob(path, status, 0);                                                                 \
  }                                                                                                                   \
  static int stop_at_link##bits(const char* path, struct stat##bits* status) {                                        \
    return examine##bits##_for_glob(path, status, AT_SYMLINK_NOFOLLOW);                                               \
  }                                                                                                                   \
                                                                                                                      \
  /* glob can be told which functions to call. Its old version would then take gl_stat for gl_lstat. */               \
  static struct dirent##bits* read_folder##bits(void* folder) { return UNMOCKED(readdir##bits)(folder); }             \
  WRAPPER(int, glob##bits, (const char* pattern, int flags, void* on_error, glob##bits##_t* found)) {                 \
    note_access(FLAKECOV_MATCH, AT_FDCWD, pattern);                                                                   \
    if (found == NULL || (flags & GLOB_ALTDIRFUNC) != 0) return NEXT(glob##bits)(pattern, flags, on_error, found);    \
    found->gl_opendir = wrap_opendir;                                                                                 \
    found->gl_readdir = read_folder##bits;                                                                            \
    found->gl_closedir = close_folder;                                                                                \
    found->gl_stat = follow##bits;                                                                                    \
    found->gl_lstat = stop_at_link##bits;                                                                             \
    const int result = UNMOCKED(glob##bits)(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);                       \
    found->gl_flags &= ~GLOB_ALTDIRFUNC;                                                                              \
    return result;                                                                                                    \
  }                                                                                                                   \
                                                                                                                      \
  WRAPPER(FTSENT##bits*, fts##bits##_read, (void* walk)) {                                                            \
    FTSENT##bits* entry = NEXT(fts##bits##_read)(walk);                                                               \
    if (entry != NULL)                                                                                                \
      note_access(entry->fts_info == FTS_D ? FLAKECOV_LIST : FLAKECOV_LOOK, AT_FDCWD, entry->fts_accpath);            \
    return entry;                                                                                                     \
  }

IN_BOTH_SIZES()
IN_BOTH_SIZES(64)
// NOLINTEND(bugprone-macro-parentheses)
