// Wrappers for the calls that list folders. Those that walk a tree do so by calls inside the C library, which no
// wrapper sees, so each needs its own way to learn where it went.
// NOLINTBEGIN(bugprone-macro-parentheses)
#include <dirent.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <sys/stat.h>

#include "runtime/watcher/watcher.h"

#define LISTS(type, name, parameters, arguments, base, path) \
  WRAPPER(type, name, parameters) {                          \
    note_access(FLAKECOV_LIST, base, path);                  \
    return NEXT(name) arguments;                             \
  }

LISTS(void*, opendir, (const char* path), (path), AT_FDCWD, path)
LISTS(void*, fdopendir, (int folder), (folder), folder, "")

static void close_folder(void* folder) { closedir(folder); }

static int note_walked(const char* path, const void* status, int type, void* position) {
  (void)status;
  (void)position;
  note_access(type == FTW_D ? FLAKECOV_LIST : FLAKECOV_LOOK, AT_FDCWD, path);
  return 0;
}

#define IN_BOTH_SIZES(bits)                                                                                           \
  LISTS(int, scandir##bits, (const char* path, void* entries, void* keep, void* order), (path, entries, keep, order), \
        AT_FDCWD, path)                                                                                               \
  LISTS(int, scandirat##bits, (int base, const char* path, void* entries, void* keep, void* order),                   \
        (base, path, entries, keep, order), base, path)                                                               \
                                                                                                                      \
  /* glob can be told which functions to call. */                                                                     \
  static struct dirent##bits* read_folder##bits(void* folder) { return readdir##bits(folder); }                       \
  WRAPPER(int, glob##bits, (const char* pattern, int flags, void* on_error, glob##bits##_t* found)) {                 \
    if (found == NULL || (flags & GLOB_ALTDIRFUNC) != 0) return NEXT(glob##bits)(pattern, flags, on_error, found);    \
    found->gl_opendir = wrap_opendir;                                                                                 \
    found->gl_readdir = read_folder##bits;                                                                            \
    found->gl_closedir = close_folder;                                                                                \
    found->gl_stat = stat##bits;                                                                                      \
    found->gl_lstat = lstat##bits;                                                                                    \
    const int result = NEXT(glob##bits)(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);                           \
    found->gl_flags &= ~GLOB_ALTDIRFUNC;                                                                              \
    return result;                                                                                                    \
  }                                                                                                                   \
                                                                                                                      \
  /* The callback takes no context through which to reach the caller's, so we walk first. */                          \
  WRAPPER(int, nftw##bits, (const char* path, void* visit, int descriptors, int flags)) {                             \
    const int saved_errno = errno;                                                                                    \
    note_access(FLAKECOV_LOOK, AT_FDCWD, path);                                                                       \
    if (watched_trace() != NULL) NEXT(nftw##bits)(path, note_walked, descriptors, flags & (FTW_PHYS | FTW_MOUNT));    \
    errno = saved_errno;                                                                                              \
    return visit != NULL ? NEXT(nftw##bits)(path, visit, descriptors, flags) : 0;                                     \
  }                                                                                                                   \
  WRAPPER(int, ftw##bits, (const char* path, void* visit, int descriptors)) {                                         \
    wrap_nftw##bits(path, NULL, descriptors, 0);                                                                      \
    return NEXT(ftw##bits)(path, visit, descriptors);                                                                 \
  }                                                                                                                   \
                                                                                                                      \
  WRAPPER(FTSENT##bits*, fts##bits##_read, (void* walk)) {                                                            \
    FTSENT##bits* entry = NEXT(fts##bits##_read)(walk);                                                               \
    if (entry != NULL) note_walked(entry->fts_accpath, NULL, entry->fts_info == FTS_D ? FTW_D : FTW_F, NULL);         \
    return entry;                                                                                                     \
  }

IN_BOTH_SIZES()
IN_BOTH_SIZES(64)
// NOLINTEND(bugprone-macro-parentheses)
