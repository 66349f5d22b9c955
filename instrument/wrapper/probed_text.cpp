#include "instrument/wrapper/probed_text.h"

#include <cstdlib>

#include "runtime/hits.h"

namespace flakecov {
namespace {

// The pages of the table that hold the slots of these probes.
std::pair<size_t, size_t> window_of(const std::set<Insertion>& insertions) {
  std::set<size_t> pages;
  for (const Insertion& insertion : insertions) {
    for (const std::string_view macro : {hit_macro, constexpr_hit_macro}) {
      const std::string& text = insertion.text;
      for (size_t at = text.find(macro); at != std::string::npos; at = text.find(macro, at + 1)) {
        pages.insert(std::strtoul(text.c_str() + at + macro.size() + 1, nullptr, 10) / FLAKECOV_TABLE_ALIGNMENT);
      }
    }
  }
  if (pages.empty()) pages.insert(0);
  return {*pages.begin() * FLAKECOV_TABLE_ALIGNMENT, (*pages.rbegin() + 1) * FLAKECOV_TABLE_ALIGNMENT};
}

}  // namespace

// The slot is read first so that threads do not fight over its cache line. The store is volatile and fenced, or an
// optimiser could move it past the crash that it is there to explain; it is atomic for ThreadSanitizer's sake. The
// array is aligned beyond what AddressSanitizer pads, and the structure is a flakecov_window (runtime/hits.h).
// GCC's LTO compresses names, but gives a variable with a long value a section that bears its name.
// Where LTO and sanitizers do not need them, the names are kept out of the symbol table, which tests inspect.
std::string prelude_text(const std::set<Insertion>& insertions, bool needs_symbols) {
  std::string text = R"(#pragma GCC system_header
#ifndef __ASSEMBLER__
#define __FLAKECOV_LABEL(name) @LABEL
static volatile unsigned char __flakecov_hits[@SIZE] __FLAKECOV_LABEL(hits) __attribute__((__aligned__(@ALIGNMENT), __unused__));
static struct __attribute__((__aligned__(@WINDOW_SIZE))) {
  volatile unsigned char* __hits;
  unsigned __first_slot, __size;
  volatile unsigned char __was_hit;
} __flakecov_window __FLAKECOV_LABEL(window) __attribute__((__used__, __section__("@SECTION"))) =
   {__flakecov_hits, @FIRST, @SIZE, 0};
#define __FLAKECOV_PROBED \
  static char @PROBED[] __FLAKECOV_LABEL(probed) __attribute__((__used__)) = \
    "@PROBED: this object was compiled with probes";
#define @HIT(slot) \
  (__builtin_expect(__atomic_load_n(&__flakecov_hits[slot - @FIRST], __ATOMIC_RELAXED), 1) \
       ? (void)0 \
       : (__atomic_store_n(&__flakecov_window.__was_hit, 1, __ATOMIC_RELAXED), \
          __atomic_store_n(&__flakecov_hits[slot - @FIRST], 1, __ATOMIC_RELAXED), \
          __atomic_signal_fence(__ATOMIC_SEQ_CST)))
#define @CONSTEXPR_HIT(slot) (__builtin_is_constant_evaluated() ? (void)0 : @HIT(slot))
#endif
)";
  const auto [first, end] = window_of(insertions);
  const std::pair<const char*, std::string> names[] = {
      {"@LABEL", needs_symbols ? "" : R"(__asm__(".L__flakecov_" #name))"},
      {"@FIRST", std::to_string(first)},
      {"@SIZE", std::to_string(end - first)},
      {"@ALIGNMENT", std::to_string(FLAKECOV_TABLE_ALIGNMENT)},
      {"@WINDOW_SIZE", std::to_string(sizeof(flakecov_window))},
      {"@SECTION", FLAKECOV_WINDOW_SECTION},
      {"@PROBED", probed_symbol},
      {"@HIT", hit_macro},
      {"@CONSTEXPR_HIT", constexpr_hit_macro}};
  for (const auto& [name, value] : names) text = replace_all(std::move(text), name, value);
  return text;
}

void serve_probed_text(Redirection& redirection, const std::set<Insertion>& insertions, const std::string& source) {
  std::map<std::string, std::string> texts;
  const auto text_of = [&](const fs::path& file) -> std::string& {
    auto [entry, is_new] = texts.try_emplace(file);
    if (is_new) entry->second = read_file(file);
    return entry->second;
  };
  for (auto last = insertions.rbegin(); last != insertions.rend(); ++last) {
    text_of(last->file).insert(last->offset, last->text);
  }
  text_of(real_path(source)) += "\n\n#if __INCLUDE_LEVEL__ == 0\n__FLAKECOV_PROBED\n#endif\n";
  for (const auto& [file, text] : texts) redirection.serve(file, text);
}

}  // namespace flakecov
