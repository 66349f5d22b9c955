// Commits the fault that the sanitizer named by its argument finds.
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int counter;

static void* count(void* unused) {
  ++counter;
  return unused;
}

static int race(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, count, NULL);
  usleep(50000);
  count(NULL);
  return pthread_join(thread, NULL);
}

// Several, since the last address may linger on the stack.
static int leak(void) {
  for (int time = 0; time < 5; ++time) counter = malloc(8) != NULL;
  return 0;
}

int main(int argc, char** argv) {
  const char* sanitizer = argv[argc - 1];
  if (strcmp(sanitizer, "thread") == 0) return race();
  if (strcmp(sanitizer, "leak") == 0) return leak();
  if (strcmp(sanitizer, "undefined") == 0) return INT_MAX - 1 + argc == 0;
  int* volatile number = malloc(sizeof(int));
  if (strcmp(sanitizer, "address") == 0) free(number);
  if (*number == 1) ++counter;
  return 0;
}
