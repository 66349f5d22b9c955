#include "instrument/objects/entry_probes.h"

#include <gmock/gmock.h>

#include "instrument/objects/archive.h"
#include "instrument/objects/atoms.h"
#include "tests/unit/instrument/snippets.h"

namespace flakecov {
namespace {

using testing::HasSubstr;

// It uses every way to reach a function or to point into one.
constexpr const char* exercise = R"(
  extern "C" { int backtrace(void**, int); void backtrace_symbols_fd(void* const*, int, int); }
  #define APART __attribute__((noinline))
  volatile int sink;
  APART static int local(int n) { return n + sink; }
  APART static bool is_itself(void* pointer) { return pointer == (void*)is_itself; }
  static int (*volatile table[])(int) = {local};
  APART inline int merged(int n) { return n * 3 + sink; }
  struct Shape { APART virtual int sides() { return 4; } APART int twice() { return 2 * sides(); } };
  APART static int jumps(int n) {
    switch (n) {
      case 0: return local(1); case 1: sink = 0; return 7; case 2: return merged(2) + 1;
      case 3: sink = 0; sink = 0; return 9; case 4: return local(local(5)); case 5: throw 5;
    }
    return 0;
  }
  __attribute__((section("own"))) APART static int first(int n) { return n + 1 + sink; }
  extern "C" __attribute__((section("own"))) APART int second(int n) { return first(n) * 2; }
  extern "C" APART void tracing() { void* frame; backtrace(&frame, 1); backtrace_symbols_fd(&frame, 1, 1); sink = 0; }
  extern "C" int never_called() { return sink; }
  extern "C" int exercise() {
    int sum = 0;
    for (int n = sink; n < 7; ++n) try { sum += jumps(n); } catch (int thrown) { sum += thrown; }
    int (Shape::*volatile member)() = &Shape::twice;
    void* volatile itself = (void*)is_itself;
    tracing();
    return sum + table[0](10) + (Shape().*member)() + is_itself(itself) + second(sink) + first(sink);
  })";

// It prints the result and the slots that were hit.
constexpr const char* driver = R"(
  int printf(const char*, ...), exercise(void);
  extern unsigned char __flakecov_entry_hits[];
  int main(void) {
    printf("result %d, hit:", exercise());
    for (int slot = 0; slot < 100; ++slot) if (__flakecov_entry_hits[slot]) printf(" %d", slot);
    return printf(".\n") < 0;
  })";

struct Toolchain {
  std::string compiler;
  std::string link_flags;
};

class EntryProbes : public testing::Test {
 protected:
  // Each section's slot is in `slots`, under the names of its functions.
  std::string probe_every_function(const std::string& bytes) {
    Object object = read_object(bytes);
    const Atoms atoms(object);
    std::map<size_t, uint32_t> by_section;
    for (const Atom& atom : atoms.all()) {
      if (atom.kind != AtomKind::function) continue;
      const auto slot = static_cast<uint32_t>(by_section.size() % 100);
      by_section[atom.section] = slot;
      for (const size_t symbol : atom.symbols) slots[object.symbols[symbol].name] = slot;
    }
    const ProbeWindow window(object.header, 0, 99);
    write_file(folder.path() / "window.o", write_object(window.object()));
    add_entry_probes(object, by_section, window);
    return write_object(std::move(object));
  }

  std::string shell(const std::string& script) {
    const ProcessResult done = run_process({{"sh", "-c", script}, folder.path()});
    EXPECT_TRUE(done.ok()) << script << "\n" << done.output;
    return done.output;
  }

  std::string link_and_run(const Toolchain& toolchain, const std::string& input) {
    write_file(folder.path() / "driver.o", compile_snippet(toolchain.compiler + " -x c", driver));
    const bool is_cross = contains(toolchain.compiler, "aarch64");
    return shell(toolchain.compiler + " driver.o window.o " + input + " -rdynamic -Wl,--fatal-warnings " +
                 toolchain.link_flags +
                 (is_cross ? " && qemu-aarch64 -L /usr/aarch64-linux-gnu ./a.out" : " && ./a.out"));
  }

  TemporaryFolder folder;
  std::map<std::string, uint32_t> slots;
};

class WithToolchain : public EntryProbes, public testing::WithParamInterface<Toolchain> {};

INSTANTIATE_TEST_SUITE_P(
    EntryProbes, WithToolchain,
    testing::Values(Toolchain{"g++ -O0 -g", ""}, Toolchain{"g++ -O1 -fno-pie", "-no-pie -fuse-ld=gold"},
                    Toolchain{"g++ -O2 -g -fcf-protection", "-fuse-ld=mold -Wl,--gc-sections"},
                    Toolchain{"g++ -O3 -fPIC -fsanitize=undefined", "-Wl,--gc-sections"},
                    Toolchain{"clang++-19 -O0 -g -fsanitize=function -fsanitize-trap=all", ""},
                    Toolchain{"clang++-19 -O2 -g -gz", "-fuse-ld=lld -Wl,--icf=safe,--gc-sections"},
                    Toolchain{"aarch64-linux-gnu-g++ -O0 -g", ""},
                    Toolchain{"aarch64-linux-gnu-g++ -O2 -mbranch-protection=standard", "-fuse-ld=gold"},
                    Toolchain{"clang++-19 --target=aarch64-linux-gnu -O3", "-fuse-ld=lld -Wl,--gc-sections"}));

TEST_P(WithToolchain, AProgramRunsAsBeforeAndHitsWhatItCalls) {
  write_file(folder.path() / "probed.o",
             probe_every_function(compile_snippet(GetParam().compiler + " -x c++", exercise)));
  const std::string output = link_and_run(GetParam(), "probed.o");
  EXPECT_THAT(output, HasSubstr("result 56,"));
  EXPECT_THAT(output, HasSubstr("(tracing+0x"));
  const std::string hits = replace_all(output.substr(output.find("hit:")), ".", " ");
  const auto was_hit = [&](const std::string& part) {
    const auto named = std::ranges::find_if(slots, [&](const auto& slot) { return contains(slot.first, part); });
    return named != slots.end() && contains(hits, " " + std::to_string(named->second) + " ");
  };
  for (const char* function : {"exercise", "local", "is_itself", "merged", "twice", "jumps", "second", "tracing"}) {
    EXPECT_TRUE(was_hit(function)) << function;
  }
  EXPECT_FALSE(was_hit("never_called"));
}

TEST_F(EntryProbes, DebugInformationStillNamesEachFunctionAndLine) {
  write_file(folder.path() / "probed.o", probe_every_function(compile_snippet("g++ -x c++ -g", exercise)));
  const std::string output = link_and_run({"g++", ""}, "probed.o");
  const std::string offset = split(split(output, '+').at(1), ')').at(0);
  const std::string address = "$(printf %x $((0x$(nm a.out | sed -n 's/ T tracing//p') + " + offset + ")))";
  EXPECT_THAT(shell("addr2line -fe a.out " + address), testing::MatchesRegex("tracing\n.*:19\n"));
}

TEST_F(EntryProbes, AnArchiveKeepsItsIndexWhenAMemberGrows) {
  write_file(folder.path() / "a-member-with-a-long-name.o",
             compile_snippet("g++ -x c++", "int helper() { return 7; }"));
  write_file(folder.path() / "b.o",
             compile_snippet("g++ -x c++", R"(int helper(); extern "C" int exercise() { return helper(); })"));
  shell("ar rc libboth.a a-member-with-a-long-name.o b.o");
  const std::string archive = read_file(folder.path() / "libboth.a");
  const ArchiveMember first = read_archive(archive).at(0);
  EXPECT_EQ(first.name, "a-member-with-a-long-name.o");
  write_file(folder.path() / "libboth.a", replace_members(archive, {{first.bytes.data() - archive.data(),
                                                                     probe_every_function(std::string(first.bytes))}}));
  EXPECT_EQ(link_and_run({"g++", ""}, "libboth.a"), "result 7, hit: 0.\n");
}

TEST_F(EntryProbes, AnObjectMayHaveMoreSectionsThanSixteenBitsCount) {
  const std::string functions = R"(
    .macro function name
      .section .text.\name, "axG", @progbits, \name, comdat
      .weak \name; .type \name, @function
      \name: mov $3, %eax; ret
    .endm
    .macro numbered
      function f\@
    .endm
    .rept 33000
      numbered
    .endr
    function exercise
    .section .note.GNU-stack, "", @progbits
  )";
  write_file(folder.path() / "probed.o", probe_every_function(compile_snippet("gcc -x assembler", functions)));
  EXPECT_EQ(link_and_run({"clang++-19", "-fuse-ld=lld"}, "probed.o"),
            "result 3, hit: " + std::to_string(slots.at("exercise")) + ".\n");
}

}  // namespace
}  // namespace flakecov
