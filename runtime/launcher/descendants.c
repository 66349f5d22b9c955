#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "runtime/launcher/launcher.h"

// A child's id cannot pass to another process before we have waited for it, so no stranger is ever hit.
static int kill_children(void) {
  FILE* children = fopen("/proc/thread-self/children", "re");
  if (children == NULL) return 0;
  int killed = 0;
  for (int child; fscanf(children, "%d", &child) == 1;) killed += kill(child, SIGKILL) == 0;
  fclose(children);
  return killed;
}

// The children of each generation become ours as it dies.
void kill_descendants(void) {
  for (int killed; (killed = kill_children()) > 0;) {
    while (killed-- > 0) wait(NULL);
  }
}
