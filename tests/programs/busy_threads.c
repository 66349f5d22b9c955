// Threads hit probes, use files and report failures while the main one passes from case to case.
#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/flakecov.h"
#include "tests/programs/probes.h"

enum { thread_count = 4, rounds = 50 };

static pthread_barrier_t together;

static void* work(void* unused) {
  pthread_barrier_wait(&together);
  for (int round = 0; round < rounds; ++round) {
    hit(round);
    char name[32];
    struct stat status;
    snprintf(name, sizeof name, "absent-%d", round);
    if (access(name, F_OK) == 0 || stat(name, &status) == 0) puts(name);
    DIR* folder = opendir(".");
    if (folder != NULL) closedir(folder);
    FILE* file = fopen("/etc/passwd", "r");
    if (file != NULL) fclose(file);
    FLAKECOV_MARK(FLAKECOV_CASE_MESSAGE, "from a thread", __FILE__, __LINE__);
  }
  return unused;
}

int main(void) {
  pthread_t threads[thread_count];
  pthread_barrier_init(&together, NULL, thread_count + 1);
  flakecov_run_started();
  for (int index = 0; index < thread_count; ++index) pthread_create(&threads[index], NULL, work, NULL);
  pthread_barrier_wait(&together);
  for (int round = 0; round < rounds; ++round) {
    flakecov_case_started("busy", __FILE__, __LINE__);
    flakecov_case_finished(FLAKECOV_PASSED, NULL);
  }
  for (int index = 0; index < thread_count; ++index) pthread_join(threads[index], NULL);
  flakecov_run_finished();
  return 0;
}
