#include "runtime/watcher/environment.h"

#include "runtime/watcher/watcher.h"

#define TRACE FLAKECOV_TRACE_VARIABLE "="
#define PRELOAD "LD_PRELOAD="
#define INJECTED "FLAKECOV_INJECTED="  // holds "t" if the trace was added, and "p" if the watcher was

// The last, if there are several, as for the loader.
static char** entry_in(char* const* environment, const char* prefix) {
  char* const* found = NULL;
  for (; environment != NULL && *environment != NULL; ++environment) {
    if (guest_after(*environment, prefix)) found = environment;
  }
  return (char**)found;
}

const char* value_in(char* const* environment, const char* prefix) {
  char** entry = entry_in(environment, prefix);
  return entry != NULL ? guest_after(*entry, prefix) : NULL;
}

bool belongs_to_trace(char* const* environment) {
  const char* named = value_in(environment, TRACE);
  return watched_trace() != NULL && (named == NULL || guest_equal(named, watched_trace_path()));
}

struct injection_size injection_size(char* const* environment) {
  struct injection_size size = {4, sizeof TRACE + sizeof PRELOAD + sizeof INJECTED + sizeof ":tp"};
  while (environment != NULL && environment[size.entries - 4] != NULL) ++size.entries;
  const char* preload = value_in(environment, PRELOAD);
  size.text += guest_length(watched_trace_path()) + guest_length(watcher_path());
  if (preload != NULL) size.text += guest_length(preload);
  return size;
}

static bool names_watcher(const char* preload) {
  for (; preload != NULL && *preload != '\0'; ++preload) {
    if (guest_after(preload, watcher_path())) return true;
  }
  return false;
}

char* const* inject_variables(char* const* environment, char** entries, char* text, size_t* added) {
  const char* preload = value_in(environment, PRELOAD);
  const bool lacks_trace = value_in(environment, TRACE) == NULL;
  const bool lacks_watcher = !names_watcher(preload);
  *added = 0;
  if (!belongs_to_trace(environment) || (!lacks_trace && !lacks_watcher)) return environment;

  size_t count = 0;
  for (; environment != NULL && *environment != NULL; ++environment) {
    const bool replaced = guest_after(*environment, INJECTED) || (lacks_watcher && guest_after(*environment, PRELOAD));
    if (!replaced) entries[count++] = *environment;
  }
  if (lacks_trace) {
    entries[count++] = text;
    text = guest_append(guest_append(text, TRACE), watched_trace_path()) + 1;
  }
  if (lacks_watcher) {
    entries[count++] = text;
    text = guest_append(guest_append(text, PRELOAD), watcher_path());
    if (preload != NULL) text = guest_append(guest_append(text, ":"), preload);
    ++text;
  }
  entries[count++] = text;
  guest_append(guest_append(guest_append(text, INJECTED), lacks_trace ? "t" : ""), lacks_watcher ? "p" : "");
  entries[count] = NULL;
  *added = 1 + lacks_trace + lacks_watcher;
  return entries;
}

// In place, since main may be handed this very array, and shells define an unsetenv of their own.
static void remove_variable(const char* prefix) {
  for (char** entry = entry_in(environ, prefix); entry != NULL && *entry != NULL; ++entry) entry[0] = entry[1];
}

static void remove_watcher_from_preload(void) {
  char** entry = entry_in(environ, PRELOAD);
  char* rest = entry != NULL ? (char*)guest_after(guest_after(*entry, PRELOAD), watcher_path()) : NULL;
  if (rest == NULL) return;
  if (*rest == '\0') {
    remove_variable(PRELOAD);
  } else {
    *entry = rest + 1 - guest_length(PRELOAD);
    guest_copy(*entry, PRELOAD, guest_length(PRELOAD));
  }
}

void hide_injected_variables(void) {
  const char* injected = value_in(environ, INJECTED);
  if (injected == NULL) return;
  if (guest_holds(injected, 't')) remove_variable(TRACE);
  if (guest_holds(injected, 'p')) remove_watcher_from_preload();
  remove_variable(INJECTED);
}
