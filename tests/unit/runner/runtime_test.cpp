// The runtime and the watcher in real programs, whose probes are written by hand.
#include <set>

#include "runtime/hits.h"
#include "support/installation.h"
#include "tests/unit/runner/suite_fixture.h"

namespace flakecov {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::string_view probed_prelude = R"(
  #define _GNU_SOURCE
  #include <dlfcn.h>
  #include <pthread.h>
  #include <signal.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <sys/resource.h>
  #include <sys/wait.h>
  #include <unistd.h>
  #include "flakecov.h"
  __attribute__((weak, visibility("hidden"))) unsigned char __flakecov_hits[65536];
  __attribute__((weak, visibility("hidden"))) const char __flakecov_probed = 1;
  static void hit(int slot) {
    if (!__atomic_load_n(&__flakecov_hits[slot], __ATOMIC_RELAXED))
      __atomic_store_n(&__flakecov_hits[slot], 1, __ATOMIC_RELAXED);
  }
)";

class ProbedProgram : public SuiteFixture {
 protected:
  ProbedProgram() { project.slot_count = FLAKECOV_SLOT_COUNT; }

  void compile(const std::string& name, const std::string& source, const std::string& compiler = "gcc") {
    write_file(folder / (name + ".c"), std::string(probed_prelude) + source);
    shell(compiler + " -w " +
          shell_join(
              {name + ".c", "-I", installed_data("listeners"), installed_helper("flakecov-runtime.o"), "-o", name}));
  }

  Execution run(const std::string& script) {
    settings.test_command = {"sh", "-c", script};
    return open_suite(settings, project, *this)->run({{shell_join(settings.test_command)}}, {}).at(0);
  }

  static std::set<uint32_t> slots_of(const Trace& trace, Span span = {0, SIZE_MAX}) {
    EXPECT_EQ(trace.damage, "");
    std::set<uint32_t> slots;
    for (size_t at = span.first; at < std::min(span.end, trace.intervals.size()); ++at) {
      slots.insert(trace.intervals[at].slots.begin(), trace.intervals[at].slots.end());
    }
    return slots;
  }
};

class LinkedWith : public ProbedProgram, public testing::WithParamInterface<const char*> {};

TEST_P(LinkedWith, ThreadsHitWhileCasesChange) {
  compile("program", R"(
    static int done;
    static void* spin(void* unused) { while (!__atomic_load_n(&done, __ATOMIC_RELAXED)) { hit(9); access("x", 0); } return 0; }
    __attribute__((constructor(101))) static void early(void) { hit(0); }
    int main(void) {
      pthread_t threads[2];
      for (int i = 0; i < 2; ++i) pthread_create(&threads[i], 0, spin, 0);
      for (int i = 0; i < 100; ++i) {
        flakecov_case_started("case", 0, 0);
        hit(65535 - i % 2);
        fclose(fopen("program.c", "r"));
        flakecov_case_finished(FLAKECOV_PASSED, 0);
      }
      __atomic_store_n(&done, 1, __ATOMIC_RELAXED);
      for (int i = 0; i < 2; ++i) pthread_join(threads[i], 0);
    })",
          std::string(GetParam()) + " -O1 -pthread");
  const Execution ran = run("./program");
  EXPECT_EQ(ran.output, "");
  EXPECT_EQ(ran.outcome, Outcome::passed);
  const Trace& trace = ran.trace;
  EXPECT_THAT(trace.intervals.at(0).modules, ElementsAre(folder / "program"));
  EXPECT_TRUE(slots_of(trace, {0, 1}).contains(0));
  const auto& cases = trace.processes.at(0).cases;
  ASSERT_EQ(cases.size(), 100);
  const bool is_static = contains(GetParam(), "-static");
  EXPECT_EQ(trace.unwatched_programs, is_static ? Words{folder / "program"} : Words{});
  for (uint32_t at = 0; at < cases.size(); ++at) {
    std::set<uint32_t> slots = slots_of(trace, cases[at].span);
    slots.erase(9);
    EXPECT_THAT(slots, ElementsAre(65535 - at % 2));
    const auto& files = trace.intervals[cases[at].span.first].files;
    EXPECT_EQ(std::ranges::count(files, FileAccess{Access::read, folder / "program.c"}), is_static ? 0 : 1);
  }
}

INSTANTIATE_TEST_SUITE_P(Toolchains, LinkedWith,
                         testing::Values("gcc -static", "gcc -static-pie", "gcc -no-pie -Wl,--gc-sections", "gcc -flto",
                                         "gcc -fsanitize=address,undefined", "gcc -fsanitize=thread",
                                         "clang-19 -fsanitize=address,undefined", "clang-19 -fsanitize=thread"));

TEST_F(ProbedProgram, HitsSurviveEveryEnding) {
  compile("program", R"(
    int main(int count, char** words) {
      for (int descriptor = 0; descriptor < 100; ++descriptor) close(descriptor);
      chdir("/");
      hit(atoi(words[1]));
      if (words[1][0] == '1') _exit(0);
      if (words[1][0] == '2') raise(SIGKILL);
      if (words[1][0] == '3') execl("/bin/true", "true", NULL);
      if (fork() == 0) hit(5); else wait(0);
    })");
  EXPECT_THAT(slots_of(run("for n in 1 2 3 4; do ./program $n; done").trace), ElementsAre(1, 2, 3, 4, 5));
}

TEST_F(ProbedProgram, AChildWithAnEmptyEnvironmentIsTracedAndSeesItEmpty) {
  compile("child", R"(
    int main(int count, char** words, char** environment) {
      hit(atoi(words[1]));
      access(words[1], F_OK);
      while (*environment) puts(*environment++);
    })");
  compile("parent",
          R"(int main(void) { clearenv(); system("unset PWD; ./child '3'"); pclose(popen("./child 4", "r")); })");
  const Execution ran = run("env -i ./child 1; env -i LD_PRELOAD=libm.so.6 ./child 2; ./parent");
  EXPECT_EQ(ran.output, "LD_PRELOAD=libm.so.6\n");
  EXPECT_THAT(slots_of(ran.trace), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(ran.trace.unwatched_programs, IsEmpty());
  for (const char* name : {"1", "2", "3", "4"}) {
    EXPECT_THAT(ran.trace.intervals[0].files, testing::Contains(FileAccess{Access::look, folder / name}));
  }
}

TEST_F(ProbedProgram, TheChildOfAStaticProgramFindsTheTraceUnlessItIsFencedOff) {
  compile("child", "int main(int count, char** words) { hit(atoi(words[1])); }");
  compile("parent", "int main(int count, char** words) { if (fork() == 0) execve(\"child\", words, NULL); wait(0); }",
          "gcc -static");
  const Execution ran = run("./parent 1; FLAKECOV_TRACE= ./parent 2");
  EXPECT_THAT(slots_of(ran.trace), ElementsAre(1));
  EXPECT_THAT(ran.trace.unwatched_programs, ElementsAre(folder / "child", folder / "parent"));
}

TEST_F(ProbedProgram, AStaticTestThatExecsWithAnEmptyEnvironmentKeepsItsTrace) {
  compile("next", "int main(void) { hit(1); }");
  compile("first", "int main(int count, char** words) { execve(\"next\", words, NULL); }", "gcc -static");
  EXPECT_THAT(slots_of(run("exec ./first").trace), ElementsAre(1));
}

TEST_F(ProbedProgram, APlugInIsFoundByItsCallersRunpathAndKeepsItsHitsWhenClosed) {
  fs::create_directory(folder / "plugins");
  compile("plugins/libplug.so", "void work(void) { hit(7); }", "gcc -shared -fPIC -Wl,--no-undefined");
  compile("program", R"(
    int main(void) {
      clearenv();
      struct rlimit limit = {1 << 30, 1 << 30};
      setrlimit(RLIMIT_AS, &limit);
      for (int time = 0; time < 20; ++time) {
        void* library = dlopen("libplug.so", RTLD_NOW);
        ((void (*)(void))dlsym(library, "work"))();
        dlclose(library);
      }
    })",
          "gcc -Wl,--enable-new-dtags,-rpath,'$ORIGIN/plugins'");
  const Execution ran = run("./program");
  EXPECT_EQ(ran.outcome, Outcome::passed);
  EXPECT_THAT(slots_of(ran.trace), ElementsAre(7));
  EXPECT_THAT(ran.trace.intervals[0].modules, testing::Contains(folder / "plugins/libplug.so"));
}

TEST_F(ProbedProgram, AForkedChildIsPartOfTheCase) {
  compile("program", R"(
    int main(void) {
      flakecov_case_started("forks", 0, 0);
      if (fork() == 0) { flakecov_case_finished(FLAKECOV_CRASHED, 0); flakecov_case_started("other", 0, 0); hit(1); _exit(0); }
      wait(0);
      flakecov_case_finished(FLAKECOV_PASSED, 0);
    })");
  const Trace trace = run("./program").trace;
  ASSERT_EQ(trace.processes.size(), 1);
  ASSERT_EQ(trace.processes[0].cases.size(), 1);
  EXPECT_EQ(trace.processes[0].cases[0].outcome, Outcome::passed);
  EXPECT_THAT(slots_of(trace, trace.processes[0].cases[0].span), ElementsAre(1));
}

TEST_F(ProbedProgram, ConcurrentProgramsNeverTakeEachOthersHits) {
  project.slot_count = 8;
  compile("program", R"(
    int main(void) {
      for (int i = 0; i < 3000; ++i) { flakecov_case_started("case", 0, 0); hit(1); flakecov_case_finished(0, 0); }
    })");
  const Trace trace = run("for n in 1 2 3 4; do ./program & done; wait").trace;
  ASSERT_EQ(trace.processes.size(), 4);
  for (const FrameworkProcess& process : trace.processes) {
    for (const CaseRun& test : process.cases) ASSERT_THAT(slots_of(trace, test.span), ElementsAre(1));
  }
}

TEST_F(ProbedProgram, ALostTraceIsDamageAndDoesNotHurtTheTest) {
  compile("program", "int main(void) { hit(1); }");
  for (const std::string harm : {"echo junk >$FLAKECOV_TRACE", "rm $FLAKECOV_TRACE", "ulimit -v 30000",
                                 "cd \"${FLAKECOV_TRACE%/*}\"; printf junk 1<>\"${FLAKECOV_TRACE##*/}\"; cd -"}) {
    const Execution ran = run(harm + "; ./program");
    EXPECT_EQ(ran.outcome, Outcome::passed) << harm << ran.output;
    EXPECT_NE(ran.trace.damage, "") << harm;
  }
}

TEST_F(ProbedProgram, OutsideFlakecovNothingIsWritten) {
  compile("program", "int main(void) { flakecov_case_started(\"a\", 0, 0); hit(1); }");
  write_file(folder / "other", std::string(100'000, 'x'));
  shell("env -i ./program; FLAKECOV_TRACE=other ./program; FLAKECOV_TRACE=missing ./program");
  EXPECT_EQ(read_file(folder / "other"), std::string(100'000, 'x'));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 3);
}

TEST_F(ProbedProgram, TheWatcherSeesEveryKindOfCall) {
  const std::map<Access, std::string> expected_paths{
      {Access::read, "open fortified folder/openat both fopen freopen renamed linked folder/../pointed addopen"},
      {Access::look, "no/folder stat lstat folder/fstatat statx access readlink realpath folder folder/moved"},
      {Access::list, "opendir fdopendir scandir glob glob/deep nftw nftw/deep fts fts/deep"},
      {Access::write, "both appended mkdir unlink renamed"},
      {Access::replace, "creat replaced rename link folder/symlink"},
      {Access::run, "execl ./dlopen.so"}};
  for (const std::string flags : {"", "-O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64"}) {
    shell(
        "rm -rf *; mkdir -p folder opendir fdopendir scandir glob/deep nftw/deep fts/deep;"
        "touch unlink renamed linked addopen glob/deep/a.txt;"
        "gcc -w -o program " +
        flags + " " + shell_join({FLAKECOV_TESTS_DIR "/programs/file_calls.c"}));
    const Execution ran = run("./program");
    EXPECT_EQ(ran.output, "glob/deep/a.txt\nerrno kept, dlerror kept\n");
    const auto& files = ran.trace.intervals.at(0).files;
    const auto times = [&](Access access, const std::string& path) {
      return std::ranges::count(files, FileAccess{access, path});
    };
    for (const auto& [access, paths] : expected_paths) {
      for (const std::string& path : split(paths, ' ')) EXPECT_EQ(times(access, folder / path), 1) << path << flags;
    }
    EXPECT_EQ(times(Access::run, "libbare.so"), 1);
    EXPECT_EQ(times(Access::read, folder / "replaced") + times(Access::write, folder / "folder"), 0);
    EXPECT_EQ(times(Access::look, "/proc/self"), 0);
  }
}

}  // namespace
}  // namespace flakecov
