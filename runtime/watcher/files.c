// Wrappers for the calls that open, examine and change files.
// NOLINTBEGIN(bugprone-macro-parentheses)
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/watcher/watcher.h"

#define OPENS(type, name, parameters, arguments, base, flags, failure) \
  WRAPPER(type, name, parameters) {                                    \
    const struct opening opening = before_open(base, path, flags);     \
    path = opening.path;                                               \
    type result = NEXT(name) arguments;                                \
    after_open(opening, result != failure);                            \
    return result;                                                     \
  }

#define OPENS_WITH_MODE(name, parameters, arguments, base)                           \
  WRAPPER(int, name, parameters) {                                                   \
    va_list rest;                                                                    \
    va_start(rest, flags);                                                           \
    const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; \
    const mode_t mode = creates ? va_arg(rest, mode_t) : 0;                          \
    va_end(rest);                                                                    \
    const struct opening opening = before_open(base, path, flags);                   \
    path = opening.path;                                                             \
    const int result = NEXT(name) arguments;                                         \
    after_open(opening, result >= 0);                                                \
    return result;                                                                   \
  }

#define FAILURE_OF(result) _Generic(result, char*: NULL, default: -1)

#define LOOKS(type, name, parameters, arguments, base)                    \
  WRAPPER(type, name, parameters) {                                       \
    type result = NEXT(name) arguments;                                   \
    note_lookup(FLAKECOV_LOOK, base, path, result != FAILURE_OF(result)); \
    return result;                                                        \
  }

#define CHANGES(change, type, name, parameters, arguments, base, failure) \
  WRAPPER(type, name, parameters) {                                       \
    type result = NEXT(name) arguments;                                   \
    note_change(change, base, path, result != failure);                   \
    return result;                                                        \
  }

// What was at `from` can afterwards be read at `to`. `flags` are those of renameat2.
static int note_link(int from_base, const char* from, int to_base, const char* to, bool moves, unsigned flags,
                     int result) {
  if (result != 0) {
    if (errno == EFAULT) return result;
    if (errno == ENOTEMPTY) note_access(FLAKECOV_LIST, to_base, to);
    note_presence(from_base, from);
    note_presence(to_base, to);
    return result;
  }
  const bool swaps = (flags & RENAME_EXCHANGE) != 0;
  note_access(FLAKECOV_READ, from_base, from);
  if (swaps) note_access(FLAKECOV_READ, to_base, to);
  if (moves) note_access(swaps ? FLAKECOV_REPLACE : FLAKECOV_REMOVE, from_base, from);
  note_access(moves && (flags & RENAME_NOREPLACE) == 0 ? FLAKECOV_REPLACE : FLAKECOV_CREATE, to_base, to);
  return result;
}

#define LINKS(name, parameters, arguments, from_base, to_base, moves, flags) \
  WRAPPER(int, name, parameters) { return note_link(from_base, from, to_base, to, moves, flags, NEXT(name) arguments); }

static int flags_of(const char* mode) {
  const int access = guest_holds(mode, '+') ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
  const int creation = mode[0] == 'w' ? O_CREAT | O_TRUNC : mode[0] == 'a' ? O_CREAT : 0;
  return access | creation | (guest_holds(mode, 'x') ? O_EXCL : 0);
}

// Each of these also has a form for large files, with 64 in its name.
#define IN_BOTH_SIZES(bits, offset_type)                                                                               \
  OPENS_WITH_MODE(open##bits, (const char* path, int flags, ...), (path, flags, mode), AT_FDCWD)                       \
  OPENS_WITH_MODE(openat##bits, (int base, const char* path, int flags, ...), (base, path, flags, mode), base)         \
  OPENS(int, __open##bits##_2, (const char* path, int flags), (path, flags), AT_FDCWD, flags, -1)                      \
  OPENS(int, __openat##bits##_2, (int base, const char* path, int flags), (base, path, flags), base, flags, -1)        \
  OPENS(int, creat##bits, (const char* path, mode_t mode), (path, mode), AT_FDCWD, O_WRONLY | O_CREAT | O_TRUNC, -1)   \
  OPENS(int, truncate##bits, (const char* path, offset_type size), (path, size), AT_FDCWD,                             \
        size == 0 ? O_WRONLY | O_TRUNC : O_RDWR, -1)                                                                   \
  OPENS(void*, fopen##bits, (const char* path, const char* mode), (path, mode), AT_FDCWD, flags_of(mode), NULL)        \
  OPENS(void*, freopen##bits, (const char* path, const char* mode, void* file), (path, mode, file), AT_FDCWD,          \
        flags_of(mode), NULL)                                                                                          \
  LOOKS(int, stat##bits, (const char* path, void* status), (path, status), AT_FDCWD)                                   \
  LOOKS(int, statfs##bits, (const char* path, void* status), (path, status), AT_FDCWD)                                 \
  LOOKS(int, statvfs##bits, (const char* path, void* status), (path, status), AT_FDCWD)                                \
  LOOKS(int, lstat##bits, (const char* path, void* status), (path, status), AT_FDCWD)                                  \
  LOOKS(int, fstatat##bits, (int base, const char* path, void* status, int flags), (base, path, status, flags), base)  \
  CHANGES(FLAKECOV_CREATE, int, mkstemp##bits, (char* path), (path), AT_FDCWD, -1)                                     \
  CHANGES(FLAKECOV_CREATE, int, mkostemp##bits, (char* path, int flags), (path, flags), AT_FDCWD, -1)                  \
  CHANGES(FLAKECOV_CREATE, int, mkstemps##bits, (char* path, int suffix), (path, suffix), AT_FDCWD, -1)                \
  CHANGES(FLAKECOV_CREATE, int, mkostemps##bits, (char* path, int suffix, int flags), (path, suffix, flags), AT_FDCWD, \
          -1)

IN_BOTH_SIZES(, off_t)
IN_BOTH_SIZES(64, off64_t)

LOOKS(int, statx, (int base, const char* path, int flags, unsigned mask, void* status),
      (base, path, flags, mask, status), base)
LOOKS(int, access, (const char* path, int mode), (path, mode), AT_FDCWD)
LOOKS(int, eaccess, (const char* path, int mode), (path, mode), AT_FDCWD)
LOOKS(int, euidaccess, (const char* path, int mode), (path, mode), AT_FDCWD)
LOOKS(int, faccessat, (int base, const char* path, int mode, int flags), (base, path, mode, flags), base)
LOOKS(ssize_t, readlink, (const char* path, char* target, size_t size), (path, target, size), AT_FDCWD)
LOOKS(ssize_t, readlinkat, (int base, const char* path, char* target, size_t size), (base, path, target, size), base)
LOOKS(ssize_t, __readlink_chk, (const char* path, char* target, size_t size, size_t room), (path, target, size, room),
      AT_FDCWD)
LOOKS(ssize_t, __readlinkat_chk, (int base, const char* path, char* target, size_t size, size_t room),
      (base, path, target, size, room), base)
LOOKS(char*, realpath, (const char* path, char* resolved), (path, resolved), AT_FDCWD)
LOOKS(char*, __realpath_chk, (const char* path, char* resolved, size_t room), (path, resolved, room), AT_FDCWD)
LOOKS(char*, canonicalize_file_name, (const char* path), (path), AT_FDCWD)
LOOKS(long, pathconf, (const char* path, int question), (path, question), AT_FDCWD)
LOOKS(key_t, ftok, (const char* path, int project), (path, project), AT_FDCWD)
LOOKS(int, inotify_add_watch, (int queue, const char* path, uint32_t events), (queue, path, events), AT_FDCWD)
LOOKS(int, fanotify_mark, (int queue, unsigned flags, uint64_t events, int base, const char* path),
      (queue, flags, events, base, path), base)
LOOKS(int, name_to_handle_at, (int base, const char* path, void* handle, int* mount, int flags),
      (base, path, handle, mount, flags), base)

// Each of these also has a form that does not follow a link, with l before its name.
#define FOR_LINKS_TOO(l)                                                                                             \
  LOOKS(ssize_t, l##getxattr, (const char* path, const char* name, void* value, size_t size),                        \
        (path, name, value, size), AT_FDCWD)                                                                         \
  LOOKS(ssize_t, l##listxattr, (const char* path, char* names, size_t size), (path, names, size), AT_FDCWD)          \
  CHANGES(FLAKECOV_WRITE, int, l##setxattr,                                                                          \
          (const char* path, const char* name, const void* value, size_t size, int flags),                           \
          (path, name, value, size, flags), AT_FDCWD, -1)                                                            \
  CHANGES(FLAKECOV_WRITE, int, l##removexattr, (const char* path, const char* name), (path, name), AT_FDCWD, -1)     \
  CHANGES(FLAKECOV_WRITE, int, l##chown, (const char* path, uid_t user, gid_t group), (path, user, group), AT_FDCWD, \
          -1)                                                                                                        \
  CHANGES(FLAKECOV_WRITE, int, l##chmod, (const char* path, mode_t mode), (path, mode), AT_FDCWD, -1)                \
  CHANGES(FLAKECOV_WRITE, int, l##utimes, (const char* path, const void* times), (path, times), AT_FDCWD, -1)

FOR_LINKS_TOO()
FOR_LINKS_TOO(l)

CHANGES(FLAKECOV_CREATE, int, mkdir, (const char* path, mode_t mode), (path, mode), AT_FDCWD, -1)
CHANGES(FLAKECOV_CREATE, int, mkdirat, (int base, const char* path, mode_t mode), (base, path, mode), base, -1)
CHANGES(FLAKECOV_CREATE, char*, mkdtemp, (char* path), (path), AT_FDCWD, NULL)
CHANGES(FLAKECOV_CREATE, int, mkfifo, (const char* path, mode_t mode), (path, mode), AT_FDCWD, -1)
CHANGES(FLAKECOV_CREATE, int, mkfifoat, (int base, const char* path, mode_t mode), (base, path, mode), base, -1)
CHANGES(FLAKECOV_CREATE, int, mknod, (const char* path, mode_t mode, dev_t device), (path, mode, device), AT_FDCWD, -1)
CHANGES(FLAKECOV_CREATE, int, mknodat, (int base, const char* path, mode_t mode, dev_t device),
        (base, path, mode, device), base, -1)
CHANGES(FLAKECOV_REMOVE, int, rmdir, (const char* path), (path), AT_FDCWD, -1)
CHANGES(FLAKECOV_REMOVE, int, remove, (const char* path), (path), AT_FDCWD, -1)
CHANGES(FLAKECOV_REMOVE, int, unlink, (const char* path), (path), AT_FDCWD, -1)
CHANGES(FLAKECOV_REMOVE, int, unlinkat, (int base, const char* path, int flags), (base, path, flags), base, -1)

CHANGES(FLAKECOV_WRITE, int, fchownat, (int base, const char* path, uid_t user, gid_t group, int flags),
        (base, path, user, group, flags), base, -1)
CHANGES(FLAKECOV_WRITE, int, fchmodat, (int base, const char* path, mode_t mode, int flags), (base, path, mode, flags),
        base, -1)

CHANGES(FLAKECOV_WRITE, int, utime, (const char* path, const void* times), (path, times), AT_FDCWD, -1)
CHANGES(FLAKECOV_WRITE, int, utimensat, (int base, const char* path, const void* times, int flags),
        (base, path, times, flags), base, -1)

// Afterwards, a relative path would lead elsewhere.
WRAPPER(int, chdir, (const char* path)) {
  note_presence(AT_FDCWD, path);
  return NEXT(chdir)(path);
}

LINKS(link, (const char* from, const char* to), (from, to), AT_FDCWD, AT_FDCWD, false, 0)
LINKS(linkat, (int from_base, const char* from, int to_base, const char* to, int flags),
      (from_base, from, to_base, to, flags), from_base, to_base, false, 0)
LINKS(rename, (const char* from, const char* to), (from, to), AT_FDCWD, AT_FDCWD, true, 0)
LINKS(renameat, (int from_base, const char* from, int to_base, const char* to), (from_base, from, to_base, to),
      from_base, to_base, true, 0)
LINKS(renameat2, (int from_base, const char* from, int to_base, const char* to, unsigned flags),
      (from_base, from, to_base, to, flags), from_base, to_base, true, flags)

// A relative target starts from the link's own folder.
static int note_symlink(const char* target, int base, const char* link, int result) {
  if (result == 0) {
    size_t folder_length = target[0] == '/' ? 0 : guest_length(link);
    while (folder_length > 0 && link[folder_length - 1] != '/') --folder_length;
    char path[folder_length + guest_length(target) + 1];
    guest_append(guest_copy(path, link, folder_length), target);
    note_access(FLAKECOV_READ, base, path);
  }
  note_change(FLAKECOV_CREATE, base, link, result == 0);
  return result;
}

WRAPPER(int, symlink, (const char* target, const char* link)) {
  return note_symlink(target, AT_FDCWD, link, NEXT(symlink)(target, link));
}

WRAPPER(int, symlinkat, (const char* target, int base, const char* link)) {
  return note_symlink(target, base, link, NEXT(symlinkat)(target, base, link));
}

// Programs built for glibc before 2.33 call these in place of stat. Later ones keep them only as old versions.
#ifdef SYS_newfstatat
int examine(int base, const char* path, void* status, int flags) {
  const long result = SYSTEM_CALL(newfstatat, base, path, status, flags);
  if (result != 0) errno = (int)-result;
  note_lookup(FLAKECOV_LOOK, base, path, result == 0);
  return result == 0 ? 0 : -1;
}

#define OLD_STAT(name, parameters, base, flags) \
  REPLACEMENT(int, name, parameters) {          \
    (void)version;                              \
    return examine(base, path, status, flags);  \
  }
#define OLD_STATS(bits)                                                                                  \
  OLD_STAT(__xstat##bits, (int version, const char* path, void* status), AT_FDCWD, 0)                    \
  OLD_STAT(__lxstat##bits, (int version, const char* path, void* status), AT_FDCWD, AT_SYMLINK_NOFOLLOW) \
  OLD_STAT(__fxstatat##bits, (int version, int base, const char* path, void* status, int flags), base, flags)
OLD_STATS()
OLD_STATS(64)
#else
int examine(int base, const char* path, void* status, int flags) { return wrap_fstatat64(base, path, status, flags); }
#endif
// NOLINTEND(bugprone-macro-parentheses)
