// Wrappers for the calls that start programs and load libraries. Each launch is logged with its process, so that the
// reader can tell which programs never reported a watcher of their own.
#include <stdarg.h>

#include "runtime/program_file.h"
#include "runtime/watcher/environment.h"
#include "runtime/watcher/watcher.h"

// Declares `injected`: the environment with our variables in it, of which the last `added` were missing. A foreign
// program gets no watcher, and so never reports one.
#define INJECT(environment, is_foreign)                                              \
  const struct injection_size size = injection_size(environment);                    \
  char* entries[size.entries];                                                       \
  char text[size.text];                                                              \
  size_t added = 0;                                                                  \
  char* const* injected = (is_foreign) ? without_watcher(environment, entries, text) \
                                       : inject_variables(environment, entries, text, &added)

static struct flakecov_record* note_launch(int base, const char* path, char* const* environment, unsigned pid) {
  if (watched_trace() == NULL) return NULL;
  if (is_missing(base, path)) note_access(FLAKECOV_MISS, base, path);
  note_access(FLAKECOV_RUN, base, path);
  if (!belongs_to_trace(environment)) return NULL;
  return note_path((struct flakecov_record){.kind = FLAKECOV_RECORD_LAUNCH, .value = pid}, base, path);
}

static void note_passed_over(const char* path) { note_presence(AT_FDCWD, path); }

// Declares `found`, the file that execvp is about to find.
#define SEARCH(name)                                          \
  const char* folders = guest_variable(environ, "PATH=");     \
  if (folders == NULL) folders = FLAKECOV_DEFAULT_PATH;       \
  char found[guest_length(folders) + guest_length(name) + 2]; \
  __flakecov_search_program(folders, name, found, note_passed_over)

// exec returns only if it failed.
static int cancel_launch(struct flakecov_record* launch, int result) {
  if (launch != NULL) launch->value = 0;
  return result;
}

#define EXEC(base, path, call)                                                        \
  INJECT(environment, __flakecov_is_foreign(base, path));                             \
  struct flakecov_record* launch = note_launch(base, path, environment, guest_pid()); \
  return cancel_launch(launch, call)

WRAPPER(int, execve, (const char* path, char* const* words, char* const* environment)) {
  EXEC(AT_FDCWD, path, NEXT(execve)(path, words, injected));
}

WRAPPER(int, execveat, (int base, const char* path, char* const* words, char* const* environment, int flags)) {
  EXEC(base, path, NEXT(execveat)(base, path, words, injected, flags));
}

WRAPPER(int, fexecve, (int program, char* const* words, char* const* environment)) {
  EXEC(program, "", NEXT(fexecve)(program, words, injected));
}

WRAPPER(int, execvpe, (const char* name, char* const* words, char* const* environment)) {
  SEARCH(name);
  EXEC(AT_FDCWD, found, NEXT(execvpe)(name, words, injected));
}

REPLACEMENT(int, execv, (const char* path, char* const* words)) { return wrap_execve(path, words, environ); }
REPLACEMENT(int, execvp, (const char* name, char* const* words)) { return wrap_execvpe(name, words, environ); }

#define EXEC_WITH_LIST(name, exec, environment)                                              \
  REPLACEMENT(int, name, (const char* path, char* first, ...)) {                             \
    va_list rest;                                                                            \
    size_t count = 1;                                                                        \
    va_start(rest, first);                                                                   \
    for (const char* word = first; word != NULL; word = va_arg(rest, char*)) ++count;        \
    va_end(rest);                                                                            \
    char* words[count];                                                                      \
    va_start(rest, first);                                                                   \
    for (size_t at = 0; at < count; ++at) words[at] = at == 0 ? first : va_arg(rest, char*); \
    char* const* chosen = environment;                                                       \
    va_end(rest);                                                                            \
    return exec(path, words, chosen);                                                        \
  }

EXEC_WITH_LIST(execl, wrap_execve, environ)
EXEC_WITH_LIST(execlp, wrap_execvpe, environ)
EXEC_WITH_LIST(execle, wrap_execve, va_arg(rest, char* const*))

#define SPAWN(name, find)                                                                                             \
  WRAPPER(int, name,                                                                                                  \
          (pid_t * pid, const char* path, void* actions, void* attributes, char* const* words, char* const* given)) { \
    find;                                                                                                             \
    INJECT(given, __flakecov_is_foreign(AT_FDCWD, found));                                                            \
    struct flakecov_record* launch = note_launch(AT_FDCWD, found, given, 0);                                          \
    pid_t unwanted = 0;                                                                                               \
    if (pid == NULL) pid = &unwanted;                                                                                 \
    const int failure = NEXT(name)(pid, path, actions, attributes, words, injected);                                  \
    if (failure == 0 && launch != NULL) launch->value = (uint32_t)*pid;                                               \
    return failure;                                                                                                   \
  }

SPAWN(posix_spawn, const char* found = path)
SPAWN(posix_spawnp, SEARCH(path))

// Actions that change folder, after which we cannot place a relative path. Static TLS needs no malloc.
static __thread __attribute__((tls_model("initial-exec"))) const void* moved_actions;

WRAPPER(int, posix_spawn_file_actions_init, (void* actions)) {
  if (moved_actions == actions) moved_actions = NULL;
  return NEXT(posix_spawn_file_actions_init)(actions);
}

WRAPPER(int, posix_spawn_file_actions_addchdir_np, (void* actions, const char* path)) {
  moved_actions = actions;
  note_presence(AT_FDCWD, path);
  return NEXT(posix_spawn_file_actions_addchdir_np)(actions, path);
}

WRAPPER(int, posix_spawn_file_actions_addfchdir_np, (void* actions, int folder)) {
  moved_actions = actions;
  return NEXT(posix_spawn_file_actions_addfchdir_np)(actions, folder);
}

WRAPPER(int, posix_spawn_file_actions_addopen, (void* actions, int target, const char* path, int flags, mode_t mode)) {
  if (actions == moved_actions && path[0] != '/' && watched_trace() != NULL) {
    flakecov_note_loss(watched_trace(), FLAKECOV_LOST_PATH);
  }
  const struct opening opening = before_open(AT_FDCWD, path, flags);
  if ((flags & O_CREAT) == 0 && is_missing(AT_FDCWD, path)) note_access(FLAKECOV_MISS, AT_FDCWD, path);
  after_open(opening, true);
  return NEXT(posix_spawn_file_actions_addopen)(actions, target, opening.path, flags, mode);
}

static char* append_quoted(char* to, const char* text) {
  *to++ = '\'';
  for (; *text != '\0'; ++text) to = *text == '\'' ? guest_append(to, "'\\''") : guest_copy(to, text, 1);
  return guest_append(to, "' ");
}

// system and popen hand `environ` to the shell, and changing that would disturb other threads. So where it lacks our
// variables, the shell sets them and becomes a second shell, which runs the command.
static void wrap_command(char* script, const char* command, char* const* environment, size_t added) {
  while (environment[added] != NULL) ++environment;
  script = guest_append(script, "export ");
  for (; *environment != NULL; ++environment) script = append_quoted(script, *environment);
  guest_append(append_quoted(guest_append(script, "; exec /bin/sh -c "), command), "sh");
}

// Declares `script`, the command to give to the shell.
#define WATCHED_SCRIPT(command)                                           \
  INJECT(environ, false);                                                 \
  const bool wraps = added > 0 && (command) != NULL;                      \
  char wrapped[wraps ? 4 * (size.text + guest_length(command)) + 64 : 1]; \
  if (wraps) wrap_command(wrapped, command, injected, added);             \
  const char* script = wraps ? wrapped : (command)

WRAPPER(int, system, (const char* command)) {
  WATCHED_SCRIPT(command);
  return NEXT(system)(script);
}

WRAPPER(void*, popen, (const char* command, const char* mode)) {
  WATCHED_SCRIPT(command);
  return NEXT(popen)(script, mode);
}

// A name without a slash, or with $ORIGIN, is resolved by the loader: only its last part is sure.
__attribute__((noinline)) static void note_library(const char* path) {
  if (path == NULL || watched_trace() == NULL) return;
  if (guest_holds(path, '/') && !guest_holds(path, '$')) {
    note_access(FLAKECOV_RUN, AT_FDCWD, path);
    return;
  }
  while (guest_holds(path, '/')) ++path;
  const struct flakecov_record like = {.kind = FLAKECOV_RECORD_ACCESS, .detail = FLAKECOV_RUN};
  __flakecov_log_path(watched_trace(), like, "", path);
}

// These must end in tail calls, since the loader searches the RUNPATH of whoever it returns to.
WRAPPER(void*, dlopen, (const char* path, int flags)) {
  note_library(path);
  return NEXT(dlopen)(path, flags);
}

WRAPPER(void*, dlmopen, (long space, const char* path, int flags)) {
  note_library(path);
  return NEXT(dlmopen)(space, path, flags);
}
