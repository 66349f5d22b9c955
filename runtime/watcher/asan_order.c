// A shared AddressSanitizer ends a program in which it is not the first library. The watcher's name gets past that
// check, so the watcher makes it instead, on the libraries that follow it.
#include "runtime/watcher/watcher.h"

static bool has_part(const char* text, const char* part) {
  for (; text != NULL && *text != '\0'; ++text) {
    if (guest_after(text, part) != NULL) return true;
  }
  return false;
}

// The sanitizer goes by the name alone, and so takes a watcher for itself.
static bool has_asans_name(const struct link_map* library) {
  return has_part(library->l_name, "libasan.so") || has_part(library->l_name, "libclang_rt.asan");
}

static bool is_asan(const struct link_map* library) {
  return has_asans_name(library) && !has_part(library->l_name, "before-libasan.so");
}

static bool may_waive_check(const char* options) {
  return has_part(options, "verify_asan_link_order") || has_part(options, "include");
}

static const char* default_options(const struct link_map* first) {
  const char* (*function)(void) = NULL;
  *(void**)&function = __flakecov_find_symbol(first, "__asan_default_options", default_version);
  return function != NULL ? function() : "";
}

static bool has_asan_too_late(const struct link_map* watcher) {
  const struct link_map* asan = watcher->l_next;
  while (asan != NULL && !is_asan(asan)) asan = asan->l_next;
  return asan != NULL && !has_asans_name(watcher->l_next);
}

static void refuse_unless_waived(const char* defaults) {
  if (may_waive_check(guest_variable(environ, "ASAN_OPTIONS=")) || may_waive_check(defaults)) return;
  static const char message[] =
      "flakecov: AddressSanitizer refuses this program, since its runtime is not the first library. Link the program "
      "with -fsanitize=address, or name the runtime first in LD_PRELOAD.\n";
  SYSTEM_CALL(write, 2, message, sizeof message - 1);
  SYSTEM_CALL(exit_group, 1);
}

void check_asan_order(const struct link_map* watcher) {
  if (has_asan_too_late(watcher)) refuse_unless_waived(default_options(__flakecov_first_object()));
}

// The sanitizer calls this as it starts, also when a plug-in has brought it in.
REPLACEMENT(const char*, __asan_default_options, (void)) {
  const struct link_map* watcher = __flakecov_own_object();
  const char* defaults = default_options(watcher->l_next);
  if (environ != NULL && has_asan_too_late(watcher)) refuse_unless_waived(defaults);
  return defaults;
}
