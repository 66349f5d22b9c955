// flakecov-launch stands between a test runner and one test. It makes the trace, keeps the output bounded, records how
// the test really ended, which runners report only roughly, and then ends in the same way. When it is told to stop, or
// its parent dies, it leaves no process behind. With no trace, it does only this last thing, for the runner itself.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "runtime/launcher/launcher.h"
#include "runtime/launcher/tracing.h"

enum { not_started = 127, millisecond = 1000000 };

// A test gets less time to stop than Meson gives us before it kills us; a runner gets enough to write its log.
enum { test_stop_ms = 200, runner_stop_ms = 2000, daemon_output_ms = 500 };

enum { modest_output = 1 << 18, gather_ms = 2 };

// What is polled. Each stream's index is also its descriptor, in the child and here.
enum { signals, output = STDOUT_FILENO, errors = STDERR_FILENO, source_count };

static struct options options;
static struct recording recording = {.file = -1};
static struct pollfd sources[source_count] = {{-1, POLLIN, 0}, {-1, POLLIN, 0}, {-1, POLLIN, 0}};
static pid_t parent;
static pid_t child;
static uint64_t start_time;
static uint64_t deadline;  // 0: none

static char running_file[PATH_MAX];

static uint64_t time_by(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * 1000 * millisecond + (uint64_t)time.tv_nsec;
}

static uint64_t now(void) { return time_by(CLOCK_MONOTONIC); }

// The kernel reports this file in one queue with the opens of changed files, which puts them all in order.
static void announce_start(void) {
  recording.result.started = time_by(CLOCK_REALTIME);
  save_result(&recording);
  if (options.running == NULL) return;
  snprintf(running_file, sizeof running_file, "%s/%" PRIu64, options.running, recording.result.started);
  mknod(running_file, S_IFREG | S_IRUSR, 0);
}

static int open_pipe(int stream) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail("make a pipe");
  sources[stream].fd = ends[0];
  return ends[1];
}

static bool streams_are_one(void) {
  struct stat one;
  struct stat other;
  return fstat(output, &one) == 0 && fstat(errors, &other) == 0 && one.st_ino == other.st_ino;
}

// The child stores into our memory, which vfork shares until the exec.
// NOLINTBEGIN(bugprone-unsafe-functions)
__attribute__((noinline)) static void spawn(const int* streams, const sigset_t* mask, struct flakecov_record* launch) {
  child = vfork();
  if (child != 0) return;
  if (launch != NULL) launch->value = (uint32_t)getpid();
  dup2(streams[output], output);
  dup2(streams[errors], errors);
  sigprocmask(SIG_SETMASK, mask, NULL);
  const bool is_path = strchr(options.words[0], '/') != NULL;
  (options.forbids_shell && is_path ? execv : execvp)(options.words[0], options.words);
  *(volatile int32_t*)&recording.result.start_error = errno;
  if (launch != NULL) launch->value = 0;
  _exit(not_started);
}
// NOLINTEND(bugprone-unsafe-functions)

static void start_child(void) {
  sigset_t handled;
  sigset_t inherited;
  sigfillset(&handled);
  sigdelset(&handled, SIGTSTP);
  signal(SIGCHLD, SIG_DFL);
  // A blocked signal is delivered even if it is ignored, as under nohup.
  for (int number = SIGHUP; number <= SIGQUIT; ++number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN) sigdelset(&handled, number);
  }
  sigprocmask(SIG_BLOCK, &handled, &inherited);
  sources[signals].fd = signalfd(-1, &handled, SFD_CLOEXEC);
  parent = getppid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (options.alarm_seconds > 0) alarm(options.alarm_seconds);

  int streams[source_count] = {0, output, errors};
  struct flakecov_record* launch = NULL;
  if (options.files != NULL) recording.file = create_file(&options, FLAKECOV_RESULT_SUFFIX);
  // Just before the start is announced, so that the start and the duration add up to the end, and barely more.
  start_time = now();
  if (options.files != NULL) {
    recording.forwards_all = options.forwards_all;
    // Tracing opens the program, which may be a changed file.
    announce_start();
    if (options.untraced) setenv(FLAKECOV_TRACE_VARIABLE, "", 1);
    if (!options.untraced) launch = start_tracing(&options);
    streams[output] = open_pipe(output);
    streams[errors] = streams_are_one() ? streams[output] : open_pipe(errors);
  }
  spawn(streams, &inherited, launch);
  if (child < 0) fail("start a process");
  if (recording.result.start_error != 0) {
    errno = recording.result.start_error;
    dprintf(streams[errors], "cannot run %s: %m\n", options.words[0]);
  }
  if (options.files != NULL) {
    close(streams[output]);
    if (streams[errors] != streams[output]) close(streams[errors]);
  }
}

static void reap(void) {
  int status;
  const bool had_ended = recording.result.ended;
  pid_t pid;
  while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
    if (pid != child || recording.result.ended) continue;
    recording.result.ended = true;
    recording.result.wait_status = status;
    recording.result.nanoseconds = now() - start_time;
    if (!recording.result.stopped && !options.awaits_daemons) deadline = now() + daemon_output_ms * millisecond;
  }
  // They may end while we wait for their output, but they have run beyond the test's own time.
  if (!had_ended && recording.result.ended) recording.result.left_processes = pid == 0;
}

// A test may signal its whole process group, which is no order to us.
static void take_signal(void) {
  struct signalfd_siginfo signal;
  if (read(sources[signals].fd, &signal, sizeof signal) != sizeof signal) return;
  const int number = (int)signal.ssi_signo;
  if (number == SIGCHLD) reap();
  const bool stops = number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT ||
                     number == SIGALRM || number == SIGUSR1 || number == SIGUSR2;
  const bool from_above = signal.ssi_pid == 0 || (pid_t)signal.ssi_pid == parent;
  if (!stops || !from_above || recording.result.stopped) return;
  recording.result.stopped = true;
  save_result(&recording);
  if (!recording.result.ended) kill(child, number);
  const uint64_t usual_ms = options.files != NULL ? test_stop_ms : runner_stop_ms;
  deadline = now() + (options.grace_seconds > 0 ? options.grace_seconds * UINT64_C(1000) : usual_ms) * millisecond;
}

static bool has_open_stream(void) { return sources[output].fd >= 0 || sources[errors].fd >= 0; }

// Frameworks flush after every case. Letting a few lines gather saves waking us, and the runner, for each. A loud
// test would soon fill the pipe and wait, so this is done only at the start.
static void let_output_gather(uint64_t earlier_size) {
  const bool took_some = recording.result.output_size > earlier_size;
  if (took_some && earlier_size < modest_output && !recording.result.ended) poll(&sources[signals], 1, gather_ms);
}

static void serve(void) {
  for (uint64_t time; time = now(), deadline == 0 || time < deadline;) {
    if (recording.result.ended && !has_open_stream()) return;
    if (poll(sources, source_count, deadline == 0 ? -1 : (int)((deadline - time) / millisecond) + 1) <= 0) continue;
    if (sources[signals].revents != 0) take_signal();
    const uint64_t earlier_size = recording.result.output_size;
    for (int stream = output; stream <= errors; ++stream) {
      if (sources[stream].revents != 0 && !record_output(&recording, sources[stream].fd, stream)) {
        sources[stream].fd = -1;
      }
    }
    let_output_gather(earlier_size);
  }
}

// A daemon that still holds the pipe, perhaps a server for later tests, would die of SIGPIPE if nobody read it.
static void leave_a_reader(int stream) {
  if (sources[stream].fd < 0 || fork() != 0) return;
  close(output);
  close(errors);
  if (options.lock >= 0) close(options.lock);
  char discarded[4096];
  while (read(sources[stream].fd, discarded, sizeof discarded) > 0) continue;
  _exit(0);
}

static void end_as(int number) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  prctl(PR_SET_DUMPABLE, 0);
  signal(number, SIG_DFL);
  raise(number);
  sigprocmask(SIG_UNBLOCK, &only, NULL);
}

int main(int count, char** words) {
  options = read_options(count, words);
  start_child();
  serve();
  reap();
  const bool some_remain = !recording.result.stopped && waitpid(-1, NULL, WNOHANG) >= 0;
  save_result(&recording);
  if (recording.result.stopped) {
    kill_descendants();
    recording.result.left_processes = false;
    recording.result.nanoseconds = now() - start_time;
    save_result(&recording);
  } else {
    forward_tail(&recording, output);
    leave_a_reader(output);
    leave_a_reader(errors);
  }
  if (!some_remain) unlink(running_file);
  // A signal, because an exit status would pass a test that is expected to fail.
  const bool missing_test = recording.result.start_error != 0 && options.files != NULL;
  const int status = recording.result.wait_status;
  if (!recording.result.ended || missing_test) end_as(SIGKILL);
  if (WIFSIGNALED(status)) end_as(WTERMSIG(status));
  return WEXITSTATUS(status);
}
