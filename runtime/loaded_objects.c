// NOLINTBEGIN(performance-no-int-to-ptr)
#include "runtime/loaded_objects.h"

#include "runtime/guest.h"

// Tests mock getauxval, and leave its reserved name alone. Static programs and musl lack that one.
extern unsigned long __getauxval(unsigned long type) __attribute__((weak));
extern ElfW(Dyn) _DYNAMIC[] __attribute__((weak, visibility("hidden")));

enum { hidden_version = 0x8000 };

uintptr_t __flakecov_auxiliary_value(uintptr_t type) {
  if (__getauxval != NULL) return __getauxval(type);
  static ElfW(auxv_t) entries[64];
  static long count;
  const int file = count == 0 ? guest_open("/proc/self/auxv", O_RDONLY) : -1;
  if (file >= 0) {
    count = SYSTEM_CALL(read, file, entries, sizeof entries) / (long)sizeof *entries;
    guest_close(file);
  }
  for (long at = 0; at < count; ++at) {
    if (entries[at].a_type == type) return entries[at].a_un.a_val;
  }
  return 0;
}

struct segments {
  const ElfW(Phdr) * first;
  const ElfW(Phdr) * end;
  uintptr_t bias;
};

static const ElfW(Phdr) * find_segment(struct segments all, uint32_t type) {
  while (all.first != all.end && all.first->p_type != type) ++all.first;
  return all.first != all.end ? all.first : NULL;
}

static struct segments executable_segments(void) {
  struct segments all = {(const ElfW(Phdr)*)__flakecov_auxiliary_value(AT_PHDR), NULL, 0};
  if (all.first == NULL) return all;
  all.end = all.first + __flakecov_auxiliary_value(AT_PHNUM);
  const ElfW(Phdr)* headers = find_segment(all, PT_PHDR);
  const ElfW(Phdr)* load = find_segment(all, PT_LOAD);
  // A static program may not say where its headers are. Linkers put them straight after the file's own.
  all.bias = (uintptr_t)all.first - (headers != NULL ? headers->p_vaddr : load->p_vaddr + sizeof(ElfW(Ehdr)));
  return all;
}

bool __flakecov_is_in_executable(const void* address) {
  const struct segments all = executable_segments();
  for (const ElfW(Phdr)* segment = all.first; segment != all.end; ++segment) {
    if (segment->p_type == PT_LOAD && (uintptr_t)address - all.bias - segment->p_vaddr < segment->p_memsz) return true;
  }
  return all.first == NULL;
}

// What the loader keeps for debuggers. From version 2, each namespace of dlmopen has one.
struct namespace {
  struct r_debug objects;
  const struct namespace* next;
};

#ifdef FLAKECOV_WATCHER
// For an executable that lacks the pointer: glibc's and musl's. Users' libraries must not import them.
#pragma weak _r_debug
extern const struct namespace* _dl_debug_addr __attribute__((weak));
#endif

static const struct namespace* first_namespace(void) {
  const struct segments all = executable_segments();
  const ElfW(Phdr)* dynamic = find_segment(all, PT_DYNAMIC);
  for (const ElfW(Dyn)* entry = dynamic != NULL ? (const ElfW(Dyn)*)(all.bias + dynamic->p_vaddr) : NULL;
       entry != NULL && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_DEBUG) return (const struct namespace*)entry->d_un.d_ptr;
  }
#ifdef FLAKECOV_WATCHER
  return &_dl_debug_addr != NULL ? _dl_debug_addr : (const struct namespace*)&_r_debug;
#else
  return NULL;
#endif
}

const struct link_map* __flakecov_first_object(void) {
  const struct namespace* space = first_namespace();
  return space != NULL ? space->objects.r_map : NULL;
}

const struct link_map* __flakecov_own_object(void) {
  for (const struct namespace* space = first_namespace(); space != NULL;
       space = space->objects.r_version >= 2 ? space->next : NULL) {
    for (const struct link_map* object = space->objects.r_map; object != NULL; object = object->l_next) {
      if (object->l_ld == _DYNAMIC) return object;
    }
  }
  return NULL;
}

struct tables {
  const ElfW(Sym) * symbols;
  const char* names;
  const uint32_t* gnu_hash;
  const Elf_Symndx* old_hash;
  const ElfW(Half) * versions;
  const char* defined_versions;
  const char* needed_versions;
};

static struct tables tables_of(const struct link_map* object) {
  struct tables tables = {0};
  for (const ElfW(Dyn)* entry = object->l_ld; entry != NULL && entry->d_tag != DT_NULL; ++entry) {
    // The loader relocates some of these entries, on some platforms.
    const void* table = (const void*)(entry->d_un.d_ptr + (entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0));
    if (entry->d_tag == DT_SYMTAB) tables.symbols = table;
    if (entry->d_tag == DT_STRTAB) tables.names = table;
    if (entry->d_tag == DT_GNU_HASH) tables.gnu_hash = table;
    if (entry->d_tag == DT_HASH) tables.old_hash = table;
    if (entry->d_tag == DT_VERSYM) tables.versions = table;
    if (entry->d_tag == DT_VERDEF) tables.defined_versions = table;
    if (entry->d_tag == DT_VERNEED) tables.needed_versions = table;
  }
  return tables;
}

static bool is_named(const struct tables* tables, size_t index, const char* name) {
  return guest_equal(tables->names + tables->symbols[index].st_name, name);
}

struct indexes {
  size_t first;
  size_t end;
};

// The symbols that are not in the GNU hash table come first, and those are the imports.
static size_t count_unhashed(const struct tables* tables) {
  return tables->gnu_hash != NULL ? tables->gnu_hash[1] : tables->old_hash != NULL ? tables->old_hash[1] : 0;
}

// The symbols among which are all definitions of a name.
static struct indexes candidates_for(const struct tables* tables, const char* name) {
  const uint32_t* header = tables->gnu_hash;
  if (header == NULL || header[0] == 0) return (struct indexes){0, count_unhashed(tables)};
  uint32_t hash = 5381;
  while (*name != '\0') hash = hash * 33 + (unsigned char)*name++;
  const uint32_t* buckets = (const uint32_t*)((const ElfW(Addr)*)(header + 4) + header[2]);
  const uint32_t* hashes = buckets + header[0];
  struct indexes found = {0, 0};
  for (size_t index = buckets[hash % header[0]]; index != 0; ++index) {
    const uint32_t other = hashes[index - header[1]];
    if ((other | 1) == (hash | 1)) found = (struct indexes){found.end == 0 ? index : found.first, index + 1};
    if ((other & 1) != 0) break;
  }
  return found;
}

static const char* needed_version(const struct tables* tables, size_t index) {
  for (const char* at = tables->needed_versions;;) {
    const ElfW(Verneed)* library = (const ElfW(Verneed)*)at;
    const char* next = at + library->vn_aux;
    for (int left = library->vn_cnt; left > 0; --left) {
      const ElfW(Vernaux)* version = (const ElfW(Vernaux)*)next;
      if (version->vna_other == tables->versions[index]) return tables->names + version->vna_name;
      next += version->vna_next;
    }
    if (library->vn_next == 0) return "";
    at += library->vn_next;
  }
}

static bool has_version(const struct tables* tables, size_t index, const char* wanted) {
  for (const char* at = tables->defined_versions; at != NULL;) {
    const ElfW(Verdef)* version = (const ElfW(Verdef)*)at;
    if (version->vd_ndx == (tables->versions[index] & ~hidden_version)) {
      return guest_equal(tables->names + ((const ElfW(Verdaux)*)(at + version->vd_aux))->vda_name, wanted);
    }
    at = version->vd_next != 0 ? at + version->vd_next : NULL;
  }
  return false;
}

// The version that its first importer asks for, or "".
static const char* version_in_use(const struct link_map* definer, const char* name) {
  const struct link_map* object = definer;
  while (object->l_prev != NULL) object = object->l_prev;
  for (; object != definer; object = object->l_next) {
    const struct tables tables = tables_of(object);
    if (tables.versions == NULL || tables.needed_versions == NULL) continue;
    for (size_t index = 1; index < count_unhashed(&tables); ++index) {
      if (tables.symbols[index].st_shndx == SHN_UNDEF && is_named(&tables, index, name)) {
        return needed_version(&tables, index);
      }
    }
  }
  return "";
}

static const ElfW(Sym) * definition_in(const struct link_map* object, const char* name, enum symbol_version version) {
  const struct tables tables = tables_of(object);
  const struct indexes candidates = candidates_for(&tables, name);
  const ElfW(Sym)* usual = NULL;
  for (size_t index = candidates.first; index < candidates.end; ++index) {
    const ElfW(Sym)* symbol = &tables.symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || !is_named(&tables, index, name)) continue;
    if (tables.versions == NULL || (tables.versions[index] & hidden_version) == 0) {
      usual = symbol;
    } else if (version == version_as_linked && has_version(&tables, index, version_in_use(object, name))) {
      return symbol;
    }
  }
  return usual;
}

void* __flakecov_find_symbol(const struct link_map* object, const char* name, enum symbol_version version) {
  for (; object != NULL; object = object->l_next) {
    const ElfW(Sym)* symbol = definition_in(object, name, version);
    if (symbol == NULL) continue;
    const uintptr_t address = object->l_addr + symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC) return (void*)address;
    return ((void* (*)(uintptr_t))address)(__flakecov_auxiliary_value(AT_HWCAP));
  }
  return NULL;
}
// NOLINTEND(performance-no-int-to-ptr)
