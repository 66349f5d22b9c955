// What a program's file says about the process that it will become.
#pragma once

#include <stdbool.h>

#pragma GCC visibility push(hidden)

// Whether it is built for another word size or processor, or emulates one. The watcher cannot be preloaded there, and
// the loader would say so on standard error. `path` is relative to the open folder `base`, or is empty to mean `base`.
bool __flakecov_is_foreign(int base, const char* path);

// Follows the search that execvp makes along `folders`, and leaves the last path that it tried in `path`, which has
// room for both texts and a slash. `on_miss` may be NULL.
void __flakecov_search_program(const char* folders, const char* name, char* path, void (*on_miss)(const char* path));

#pragma GCC visibility pop

#define FLAKECOV_DEFAULT_PATH "/bin:/usr/bin"
