// Makes every kind of call that the watcher wraps, each on a path named after it. watcher_test.cpp reads the trace.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/ipc.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

static int visit(const char* path, const struct stat* status, int type, struct FTW* position) {
  (void)path, (void)status, (void)type, (void)position;
  return 0;
}

// NOLINTBEGIN(bugprone-unused-return-value): most of these calls are meant to fail, and only their trace matters

static void walk(void) {
  struct dirent** entries;
  glob_t found;
  char* roots[] = {"fts", NULL};
  closedir(opendir("opendir"));
  closedir(fdopendir(open("fdopendir", O_DIRECTORY)));
  scandir("scandir", &entries, NULL, NULL);
  glob("glob/*/*.txt", 0, NULL, &found);
  printf("%s\n", found.gl_pathv[0]);
  nftw("nftw", visit, 4, 0);
  FTS* tree = fts_open(roots, FTS_PHYSICAL, NULL);
  while (fts_read(tree) != NULL) continue;
  fts_close(tree);
}

static void miss(void) {
  struct stat status;
  open("no-open", O_RDONLY);
  stat("no-stat", &status);
  unlink("no-unlink");
  rename("no-rename", "kept");
  chdir("no-chdir");
  opendir("no-opendir");
  struct statvfs disk;
  statvfs("no-statvfs", &disk);
  pathconf("no-pathconf", _PC_NAME_MAX);
  ftok("no-ftok", 1);
  inotify_add_watch(inotify_init(), "no-inotify", IN_MODIFY);
  lgetxattr("no-xattr", "user.name", NULL, 0);
  chown("no-chown", 0, 0);
}

static void spawn(void) {
  char* words[] = {"true", NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "addopen", O_RDONLY, 0);
  posix_spawnp(NULL, "true", &actions, NULL, words, NULL);
  wait(NULL);
  execl("execl", "execl", NULL);
  dlopen("./dlopen.so", RTLD_NOW);
  dlopen("libbare.so", RTLD_NOW);
}

int main(int count, char** words) {
  (void)words;
  struct stat status;
  struct statx extended;
  char buffer[4096];
  const int folder = open("folder", O_DIRECTORY);
  open("open", O_RDONLY);
  open("fortified", count - 1);  // flags that the compiler cannot see lead to the fortified form
  openat(folder, "openat", O_RDONLY);
  open("both", O_RDWR | O_CREAT, 0600);
  open("made", O_RDWR | O_CREAT, 0600);
  fopen("exclusive", "wx");
  creat("creat", 0600);
  truncate("truncate", 0);
  chmod("chmod", 0600);
  fopen("fopen", "r");
  fopen("appended", "a");
  fopen("replaced", "w+");
  fopen("no/folder", "w");
  freopen("freopen", "r", stdin);
  stat("stat", &status);
  lstat("lstat", &status);
  fstatat(folder, "fstatat", &status, 0);
  statx(AT_FDCWD, "statx", 0, 0, &extended);
  access("access", F_OK);
  readlink("readlink", buffer, sizeof buffer);
  realpath("realpath", buffer);
  mkdir("mkdir", 0700);
  mkdir("folder", 0700);
  unlink("unlink");
  rename("renamed", "rename");
  renameat2(AT_FDCWD, "left", AT_FDCWD, "right", RENAME_EXCHANGE);
  close(creat("draft", 0600));
  renameat2(AT_FDCWD, "draft", AT_FDCWD, "unreplaced", RENAME_NOREPLACE);
  link("linked", "link");
  symlink("../pointed", "folder/symlink");
  stat("/proc/self", &status);
  miss();
  walk();
  spawn();
  errno = EDOM;
  const int kept = stat("folder", &status) == 0 && errno == EDOM;
  printf("errno %s, dlerror %s\n", kept ? "kept" : "lost", dlerror() != NULL ? "kept" : "lost");
  chdir("folder");
  for (int time = 0; time < 1000; ++time) access("moved", F_OK);
  return 0;
}
// NOLINTEND(bugprone-unused-return-value)
