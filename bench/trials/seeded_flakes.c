// The flakes that bench/reruns puts into a project's tests. It is linked into every program, and does nothing unless
// SEEDED_FOLDER is set. A test's every execution is logged there. SEEDED_PLAN holds a line "KIND<tab>TEST" for each
// test that is to be flaky. A seeded test runs to its end though it fails, and so meets every change that a pass would.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct seed {
  int number;     // its line in the plan
  bool replayed;  // this execution stands for one that failed
};

static const char* folder;
static double rate;
static pid_t first_process;
static char command[1024];
static int cases_run;
// These hold for as long as the process lives.
static uintptr_t heap_page;
static bool is_polluted;
static bool lacks_descriptors;

static double uniform(void) {
  uint32_t bits = 0;
  return getrandom(&bits, sizeof bits, 0) == sizeof bits ? bits / 4294967296.0 : 1;
}

static const char* path_in(const char* parent, const char* name, int number) {
  static char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s-%d", parent, name, number);
  return path;
}

// Each kind returns the failure's message, or null.

static const char* fail_by_chance(struct seed seed) {
  (void)seed;
  return uniform() < rate ? "a random value is out of range" : NULL;
}

enum { longest_job_microseconds = 20000 };

static void* do_job(void* done) {
  usleep(uniform() * longest_job_microseconds);
  *(atomic_bool*)done = true;
  return NULL;
}

static const char* sleep_too_briefly(struct seed seed) {
  (void)seed;
  atomic_bool done = false;
  pthread_t worker;
  pthread_create(&worker, NULL, do_job, &done);
  usleep((1 - rate) * longest_job_microseconds);
  const bool was_done = done;
  pthread_join(worker, NULL);
  return was_done ? NULL : "the worker had not finished";
}

// The neighbour's descriptor outlives ours, and with it the lock. It is another program, and so holds no change.
static const char* share_a_lock(struct seed seed) {
  enum { longest_hold_microseconds = 500000 };
  const char* path = path_in(folder, "lock", seed.number);
  if (seed.replayed || uniform() < rate) {
    const int held = open(path, O_WRONLY | O_CREAT, 0600);
    if (flock(held, LOCK_EX | LOCK_NB) == 0 && fork() == 0) {
      dup2(held, 0);
      closefrom(1);
      char duration[32];
      snprintf(duration, sizeof duration, "%de-6", (int)(uniform() * longest_hold_microseconds));
      execlp("sleep", "sleep", duration, NULL);
      _exit(1);
    }
    close(held);
  }
  const int own = open(path, O_WRONLY | O_CREAT, 0600);
  const bool is_free = flock(own, LOCK_EX | LOCK_NB) == 0;
  close(own);
  return is_free ? NULL : "another process holds the lock";
}

static const char* trust_a_global(struct seed seed) {
  (void)seed;
  return cases_run > 0 && is_polluted ? "an earlier case left a global set" : NULL;
}

static const char* depend_on_addresses(struct seed seed) {
  const uint32_t hash = (uint32_t)(heap_page * (2 * seed.number + 1)) * 2654435761U;
  return hash / 4294967296.0 < rate ? "pointers hash into another order" : NULL;
}

static const char* need_a_descriptor(struct seed seed) {
  struct rlimit usual;
  getrlimit(RLIMIT_NOFILE, &usual);
  if (seed.replayed || lacks_descriptors) setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
  const int copy = dup(STDERR_FILENO);
  const int failure = errno;
  setrlimit(RLIMIT_NOFILE, &usual);
  if (copy < 0) return strerror(failure);
  close(copy);
  return NULL;
}

static const char* trip_over_a_file(struct seed seed) {
  const char* path = path_in(getenv("TMPDIR"), "left-over", seed.number);
  const int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (file < 0) return "an earlier run left its file behind";
  close(file);
  unlink(path);
  return NULL;
}

static const char* assume_a_time_zone(struct seed seed) {
  (void)seed;
  const time_t noon = 1000036800;
  return localtime(&noon)->tm_mday == 9 ? NULL : "noon is on another day";
}

static const struct {
  const char* name;
  const char* (*run)(struct seed);
} kinds[] = {{"random", fail_by_chance},  {"timing", sleep_too_briefly},   {"concurrency", share_a_lock},
             {"order", trust_a_global},   {"heap", depend_on_addresses},   {"resources", need_a_descriptor},
             {"state", trip_over_a_file}, {"timezone", assume_a_time_zone}};

static void log_execution(const char* test) {
  const int log = open(path_in(folder, "executions", getpid()), O_WRONLY | O_CREAT | O_APPEND, 0600);
  dprintf(log, "%s\n", test);
  close(log);
}

static const char* run_seed(const char* kind, int number) {
  static char message[200];
  // Past the C library, so that flakecov does not take this file for one of the test's.
  const struct seed seed = {number, syscall(SYS_unlinkat, AT_FDCWD, path_in(folder, "replay", number), 0) == 0};
  const char* failure = NULL;
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; ++i) {
    if (strcmp(kind, kinds[i].name) == 0) failure = kinds[i].run(seed);
  }
  if (failure == NULL && !seed.replayed) return NULL;
  snprintf(message, sizeof message, "seeded flake %d: %s", number, failure != NULL ? failure : "replayed");
  return message;
}

static const char* run_test(const char* test) {
  log_execution(test);
  const char* plan = getenv("SEEDED_PLAN");
  char kind[32];
  char name[sizeof command];
  for (int number = 0, length; sscanf(plan, " %31s %1023[^\n]%n", kind, name, &length) == 2; ++number, plan += length) {
    if (strcmp(name, test) == 0) return run_seed(kind, number);
  }
  return NULL;
}

// Each GoogleTest case calls this first.
const char* seeded_flake(const char* suite, const char* name) {
  if (folder == NULL) return NULL;
  char test[sizeof command];
  snprintf(test, sizeof test, "case %s.%s", suite, name);
  const char* failure = run_test(test);
  ++cases_run;
  return failure;
}

__attribute__((constructor)) static void start(int count, char** words) {
  folder = getenv("SEEDED_FOLDER");
  if (folder == NULL) return;
  rate = atof(getenv("SEEDED_RATE"));
  first_process = getpid();
  heap_page = (uintptr_t)sbrk(0) >> 12;
  is_polluted = uniform() < rate;
  lacks_descriptors = uniform() < rate;
  FILE* text = fmemopen(command, sizeof command - 1, "w");
  fputs("program", text);
  for (int i = 0; i < count; ++i) fprintf(text, " %.*s", (int)strcspn(words[i], "\n"), words[i]);
  fclose(text);
}

// Any other program is one test, known by its command line.
__attribute__((destructor)) static void finish(void) {
  const char* failure = folder != NULL && cases_run == 0 && getpid() == first_process ? run_test(command) : NULL;
  if (failure == NULL) return;
  fflush(NULL);
  fprintf(stderr, "%s\n", failure);
  _exit(1);
}
