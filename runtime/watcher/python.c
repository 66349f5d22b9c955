#include "runtime/watcher/python.h"

#include <dirent.h>

static bool is_module(const char* name) {
  const size_t length = guest_length(name);
  return length > 3 && (guest_equal(name + length - 3, ".py") || guest_equal(name + length - 3, ".so"));
}

// Not inlined, for its buffer's sake.
__attribute__((noinline)) static bool holds_module(int base, const char* path) {
  const long folder = SYSTEM_CALL(openat, base, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return false;
  _Alignas(struct dirent64) char entries[2048];
  bool found = false;
  for (long size; !found && (size = SYSTEM_CALL(getdents64, folder, entries, sizeof entries)) > 0;) {
    for (const char* at = entries; !found && at < entries + size; at += ((const struct dirent64*)at)->d_reclen) {
      found = is_module(((const struct dirent64*)at)->d_name);
    }
  }
  guest_close((int)folder);
  return found;
}

// The importer examines a folder three times just before: as an archive, as a folder, and for its time. A script may do
// the same to a folder of data, which holds no module.
bool is_python_importing(enum flakecov_access access, int base, const char* path) {
  enum { looks_of_an_import = 3 };
  static uint64_t last_path;
  static unsigned looks;
  if (path == NULL || !guest_after(program_invocation_short_name, "python")) return false;
  const uint64_t hash = guest_hash(1, path);
  const bool is_same = __atomic_exchange_n(&last_path, hash, __ATOMIC_RELAXED) == hash;
  const unsigned earlier = is_same ? __atomic_load_n(&looks, __ATOMIC_RELAXED) : 0;
  __atomic_store_n(&looks, access == FLAKECOV_LOOK ? earlier + 1 : 0, __ATOMIC_RELAXED);
  return access == FLAKECOV_LIST && earlier >= looks_of_an_import && holds_module(base, path);
}
