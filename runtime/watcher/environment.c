#include "runtime/watcher/environment.h"

#include "runtime/watcher/watcher.h"

#define TRACE FLAKECOV_TRACE_VARIABLE "="
#define PRELOAD "LD_PRELOAD="
#define INJECTED "FLAKECOV_INJECTED="  // holds "t" if the trace was added, and "p" if the watcher was

bool belongs_to_trace(char* const* environment) {
  const char* named = guest_variable(environment, TRACE);
  return watched_trace() != NULL && (named == NULL || guest_equal(named, watched_trace_path()));
}

struct injection_size injection_size(char* const* environment) {
  struct injection_size size = {4, sizeof TRACE + sizeof PRELOAD + sizeof INJECTED + sizeof ":tp"};
  while (environment != NULL && environment[size.entries - 4] != NULL) ++size.entries;
  const char* preload = guest_variable(environment, PRELOAD);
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
  const char* preload = guest_variable(environment, PRELOAD);
  const bool lacks_trace = guest_variable(environment, TRACE) == NULL;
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

char* const* without_watcher(char* const* environment, char** entries, char* text) {
  const char* preload = guest_variable(environment, PRELOAD);
  if (!names_watcher(preload)) return environment;
  char* const others = guest_append(text, PRELOAD);
  char* end = others;
  while (*preload != '\0') {
    const char* library = preload;
    while (*preload != '\0' && !guest_holds(": ", *preload)) ++preload;
    if (preload > library && guest_after(library, watcher_path()) != preload) {
      end = guest_copy(guest_append(end, end > others ? ":" : ""), library, (size_t)(preload - library));
    }
    if (*preload != '\0') ++preload;
  }
  *end = '\0';
  size_t count = 0;
  for (; *environment != NULL; ++environment) {
    if (!guest_after(*environment, PRELOAD)) entries[count++] = *environment;
  }
  if (end > others) entries[count++] = text;
  entries[count] = NULL;
  return entries;
}

// In place, since main may be handed this very array, and shells define an unsetenv of their own.
static void remove_variable(const char* prefix) {
  for (char** entry = guest_entry(environ, prefix); entry != NULL && *entry != NULL; ++entry) entry[0] = entry[1];
}

static void remove_watcher_from_preload(void) {
  char** entry = guest_entry(environ, PRELOAD);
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
  const char* injected = guest_variable(environ, INJECTED);
  if (injected == NULL) return;
  if (guest_holds(injected, 't')) remove_variable(TRACE);
  if (guest_holds(injected, 'p')) remove_watcher_from_preload();
  remove_variable(INJECTED);
}
