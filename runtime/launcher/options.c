#include "runtime/launcher/options.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/launch_result.h"
#include "runtime/trace_format.h"

enum { own_failure = 125 };

static const char usage[] =
    "usage: flakecov-launch [OPTION...] -- PROGRAM [ARGUMENT...]\n"
    "flakecov starts this by itself.\n"
    "  -f PATH        trace the program into PATH" FLAKECOV_TRACE_SUFFIX " and PATH" FLAKECOV_RESULT_SUFFIX
    "\n"
    "  -n             add the process id to PATH, and announce it\n"
    "  -w LIBRARY     the watcher\n"
    "  -r FOLDER      keep a file there while the program runs, named by the time of its start\n"
    "  -u             record the result, and trace nothing\n"
    "  -g SECONDS     the time that the program gets after a signal to stop\n"
    "  -h DESCRIPTOR  hold this lock until the program has been stopped, and keep it from the program\n"
    "  -s COUNT       slots in use\n"
    "  -m MEGABYTES   the trace's size\n"
    "  -a             pass all output on\n"
    "  -d             wait for the end of the output, even if a daemon holds it open\n"
    "  -l             only list the cases\n"
    "  -x             do not give a script that lacks #! to the shell\n"
    "  -t SECONDS     stop the program after this time\n"
    "  -e NAME=VALUE  set a variable\n"
    "  -k COUNT       keep only the first words of the command\n";

void fail(const char* action) {
  fprintf(stderr, "flakecov-launch: cannot %s: %m\n", action);
  exit(own_failure);
}

struct options read_options(int count, char** words) {
  struct options options = {.watcher = "", .trace_size = 64 << 20, .lock = -1};
  bool announces = false;
  int kept = count;
  for (int option; (option = getopt(count, words, "+f:nw:r:ug:h:s:m:adlxt:e:k:")) != -1;) {
    if (option == 'f') options.files = optarg;
    if (option == 'n') announces = true;
    if (option == 'w') options.watcher = optarg;
    if (option == 'r') options.running = optarg;
    if (option == 'u') options.untraced = true;
    if (option == 'g') options.grace_seconds = atoi(optarg);
    if (option == 'h') options.lock = atoi(optarg);
    if (option == 's') options.slot_count = atoi(optarg);
    if (option == 'm') options.trace_size = (uint64_t)atoi(optarg) << 20;
    if (option == 'a') options.forwards_all = true;
    if (option == 'd') options.awaits_daemons = true;
    if (option == 'l') options.list_only = true;
    if (option == 'x') options.forbids_shell = true;
    if (option == 't') options.alarm_seconds = atoi(optarg);
    if (option == 'e') putenv(optarg);
    if (option == 'k') kept = atoi(optarg);
    if (option == '?') kept = 0;
  }
  if (optind >= count || kept <= 0) {
    fputs(usage, stderr);
    exit(own_failure);
  }
  if (options.lock >= 0) fcntl(options.lock, F_SETFD, FD_CLOEXEC);
  options.words = words + optind;
  if (kept < count - optind) options.words[kept] = NULL;
  if (announces) {
    if (asprintf(&options.files, "%s-%d", options.files, getpid()) < 0) fail("name the trace");
    fprintf(stderr, FLAKECOV_ANNOUNCEMENT "%s\n", options.files);
  }
  return options;
}
