// Wrappers for ftw and nftw. They list folders by calls inside the C library, so we stand before the caller's callback.
#include <ftw.h>

#include "runtime/watcher/watcher.h"

struct walk {
  void* visit;
  int flags;
  const char* origin;  // where relative paths start, if the walk changes folder; else empty
  int level;           // of the last entry; -1 before the first
};

// A callback takes no context. Static TLS needs no malloc.
static __thread __attribute__((tls_model("initial-exec"))) struct walk* current;

static void note_entry(struct walk* walk, const char* path, int type, int level) {
  char whole[guest_length(walk->origin) + guest_length(path) + 1];
  char* end = guest_append(guest_append(whole, walk->origin), path);
  note_access(type == FTW_D || type == FTW_DP ? FLAKECOV_LIST : FLAKECOV_LOOK, AT_FDCWD, whole);
  // Here a folder comes after its entries, and the walk may stop before that.
  for (int above = level - 1; (walk->flags & FTW_DEPTH) != 0 && above >= 0 && level > walk->level; --above) {
    while (end > whole && *end != '/') --end;
    *end = '\0';
    note_access(FLAKECOV_LIST, AT_FDCWD, whole[0] != '\0' ? whole : "/");
  }
  walk->level = level;
}

// The callback may start a walk of its own, and leave it by an exception.
static int visit_with_position(const char* path, const void* status, int type, struct FTW* position) {
  struct walk* walk = current;
  note_entry(walk, path, type, position->level);
  const int result = ((__typeof__(&visit_with_position))walk->visit)(path, status, type, position);
  current = walk;
  return result;
}

static int visit_plainly(const char* path, const void* status, int type) {
  struct walk* walk = current;
  note_entry(walk, path, type, 0);
  const int result = ((__typeof__(&visit_plainly))walk->visit)(path, status, type);
  current = walk;
  return result;
}

static void start_walk(struct walk* walk, const char* root, char* origin) {
  origin[0] = '\0';
  if ((walk->flags & FTW_CHDIR) != 0 && root[0] != '/') {
    if (guest_current_folder(origin)) {
      guest_append(origin + guest_length(origin), "/");
    } else {
      flakecov_note_loss(watched_trace(), FLAKECOV_LOST_PATH);
    }
  }
  walk->origin = origin;
  walk->level = -1;
  note_presence(AT_FDCWD, root);
  current = walk;
}

// Declares `walk`, and makes it the current one.
#define START_WALK(walk_flags)                                           \
  struct walk walk = {.visit = visit, .flags = (walk_flags)};            \
  char origin[(walk.flags & FTW_CHDIR) != 0 ? guest_path_limit + 1 : 1]; \
  start_walk(&walk, path, origin)

#define IN_BOTH_SIZES(bits)                                                                \
  WRAPPER(int, nftw##bits, (const char* path, void* visit, int descriptors, int flags)) {  \
    if (watched_trace() == NULL) return NEXT(nftw##bits)(path, visit, descriptors, flags); \
    START_WALK(flags);                                                                     \
    const int result = NEXT(nftw##bits)(path, visit_with_position, descriptors, flags);    \
    current = NULL;                                                                        \
    return result;                                                                         \
  }                                                                                        \
  WRAPPER(int, ftw##bits, (const char* path, void* visit, int descriptors)) {              \
    if (watched_trace() == NULL) return NEXT(ftw##bits)(path, visit, descriptors);         \
    START_WALK(0);                                                                         \
    const int result = NEXT(ftw##bits)(path, visit_plainly, descriptors);                  \
    current = NULL;                                                                        \
    return result;                                                                         \
  }

IN_BOTH_SIZES()
IN_BOTH_SIZES(64)
