#include "instrument/wrapper/probed_text.h"

#include "runtime/hits.h"

namespace flakecov {

// The slot is read first so that threads do not fight over its cache line. The store is volatile and fenced, or an
// optimiser could move it past the crash that it is there to explain; it is atomic for ThreadSanitizer's sake. Both
// arrays are aligned beyond what AddressSanitizer pads.
std::string prelude_text() {
  std::string text = R"(#pragma GCC system_header
#ifndef __ASSEMBLER__
#define __FLAKECOV_SHARED(n) __attribute__((__weak__, __used__, __aligned__(n)))
extern volatile unsigned char __flakecov_hits[@SLOTS] __attribute__((__visibility__("hidden")));
extern char @PROBED[1] __attribute__((__visibility__("hidden")));
#define __FLAKECOV_TABLE \
  volatile unsigned char __flakecov_hits[@SLOTS] __FLAKECOV_SHARED(@ALIGNMENT) = {0}; \
  char @PROBED[1] __FLAKECOV_SHARED(256) = {1};
#define @HIT(slot) \
  (__builtin_expect(__atomic_load_n(&__flakecov_hits[slot], __ATOMIC_RELAXED), 1) \
       ? (void)0 \
       : (__atomic_store_n(&__flakecov_hits[slot], 1, __ATOMIC_RELAXED), __atomic_signal_fence(__ATOMIC_SEQ_CST)))
#define @CONSTEXPR_HIT(slot) (__builtin_is_constant_evaluated() ? (void)0 : @HIT(slot))
#endif
)";
  const std::pair<const char*, std::string> names[] = {{"@SLOTS", std::to_string(FLAKECOV_SLOT_COUNT)},
                                                       {"@ALIGNMENT", std::to_string(FLAKECOV_TABLE_ALIGNMENT)},
                                                       {"@PROBED", probed_symbol},
                                                       {"@HIT", hit_macro},
                                                       {"@CONSTEXPR_HIT", constexpr_hit_macro}};
  for (const auto& [name, value] : names) text = replace_all(std::move(text), name, value);
  return text;
}

void serve_probed_text(Redirection& redirection, const std::set<Insertion>& insertions, const Words& sources) {
  std::map<std::string, std::string> texts;
  const auto text_of = [&](const fs::path& file) -> std::string& {
    auto [entry, is_new] = texts.try_emplace(file);
    if (is_new) entry->second = read_file(file);
    return entry->second;
  };
  for (auto last = insertions.rbegin(); last != insertions.rend(); ++last) {
    text_of(last->file).insert(last->offset, last->text);
  }
  for (const std::string& source : sources) {
    text_of(real_path(source)) += "\n\n#if __INCLUDE_LEVEL__ == 0\n__FLAKECOV_TABLE\n#endif\n";
  }
  for (const auto& [file, text] : texts) redirection.serve(file, text);
}

}  // namespace flakecov
