// Keeps a child in the trace when its parent gives it an environment without our variables. The parent's watcher adds
// them, with a note of what it added, and the child's takes them out again before the program starts.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// False if a child with this environment is meant to have another trace, or none.
bool belongs_to_trace(char* const* environment);

// Room for what inject_variables makes. It is the caller's stack, since after vfork nothing else may be allocated.
struct injection_size {
  size_t entries;
  size_t text;
};
struct injection_size injection_size(char* const* environment);

// Returns `environment` itself if it lacks nothing. Otherwise it fills `entries` with an environment whose last
// `*added` entries are new.
char* const* inject_variables(char* const* environment, char** entries, char* text, size_t* added);

// The environment with the watcher taken out of LD_PRELOAD. It needs the same room.
char* const* without_watcher(char* const* environment, char** entries, char* text);

void hide_injected_variables(void);
