#include "runtime/program_file.h"

#include <link.h>

#include "runtime/guest.h"

extern const ElfW(Ehdr) __ehdr_start __attribute__((weak, visibility("hidden")));

// QEMU's emulators of single programs, which hand their environment to the guest.
static bool is_emulator(const char* path) {
  static const char processors[][10] = {"aarch64", "alpha", "arm",     "hexagon", "hppa",   "i386",
                                        "loong",   "m68k",  "microbl", "mips",    "or1k",   "ppc",
                                        "riscv",   "s390x", "sh4",     "sparc",   "x86_64", "xtensa"};
  while (guest_holds(path, '/')) ++path;
  const char* rest = guest_after(path, "qemu-");
  for (size_t index = 0; rest != NULL && index < sizeof processors / sizeof *processors; ++index) {
    if (guest_after(rest, processors[index])) return true;
  }
  return false;
}

static long read_start(int base, const char* path, void* start, size_t size) {
  char link[32];
  if (path[0] == '\0') {
    guest_append_number(guest_append(link, "/proc/self/fd/"), (unsigned)base);
    path = link;
  }
  const long file = SYSTEM_CALL(openat, base, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (file < 0) return 0;
  // Unlike read, this takes nothing from a pipe or a terminal.
  const long length = SYSTEM_CALL(pread64, file, start, size);
  guest_close((int)file);
  return length;
}

// Scripts may name scripts, as deep as the kernel allows.
static bool is_foreign(int base, const char* path, int depth) {
  union {
    ElfW(Ehdr) elf;
    char text[256];
  } start;
  if (is_emulator(path)) return true;
  const long length = read_start(base, path, &start, sizeof start - 1);
  if (length < 4) return false;
  start.text[length] = '\0';
  if (guest_after(start.text, ELFMAG)) {
    return length >= (long)sizeof start.elf && &__ehdr_start != NULL &&
           (start.elf.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
            start.elf.e_machine != __ehdr_start.e_machine);
  }
  if (!guest_after(start.text, "#!") || depth == 4) return false;
  char* interpreter = start.text + 2;
  while (guest_holds(" \t", *interpreter)) ++interpreter;
  char* end = interpreter;
  while (*end != '\0' && !guest_holds(" \t\n", *end)) ++end;
  *end = '\0';
  return is_foreign(AT_FDCWD, interpreter, depth + 1);
}

bool __flakecov_is_foreign(int base, const char* path) { return path != NULL && is_foreign(base, path, 0); }

void __flakecov_search_program(const char* folders, const char* name, char* path, void (*on_miss)(const char* path)) {
  if (guest_holds(name, '/')) folders = "";
  for (bool more = true; more; more = *folders++ == ':') {
    char* end = path;
    while (*folders != '\0' && *folders != ':') *end++ = *folders++;
    guest_append(guest_append(end, end > path ? "/" : ""), name);
    if (SYSTEM_CALL(faccessat, AT_FDCWD, path, X_OK) == 0) return;
    if (on_miss != NULL) on_miss(path);
  }
}
