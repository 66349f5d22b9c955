// What the loader knows of this process, read from its own tables. dlsym and dl_iterate_phdr take locks, allocate and
// are intercepted, so they can hang inside a sanitizer's report or a signal handler.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// As getauxval.
uintptr_t __flakecov_auxiliary_value(uintptr_t type);

// Whether the executable holds this address. True if that cannot be told, as in a static program with no /proc.
bool __flakecov_is_in_executable(const void* address);

// The executable, which heads the list of loaded objects. NULL in a static program.
const struct link_map* __flakecov_first_object(void);

// The object that this code is linked into, or NULL.
const struct link_map* __flakecov_own_object(void);

enum symbol_version { version_as_linked, default_version };

// The first definition in `object` or a later one, or NULL. If nothing was linked against it, the default version.
void* __flakecov_find_symbol(const struct link_map* object, const char* name, enum symbol_version version);

#pragma GCC visibility pop
