// The runtime in real programs.
#include "tests/unit/runner/probed_program.h"

namespace flakecov {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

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
    EXPECT_THAT(ran.trace.intervals[0].files, testing::Contains(FileAccess{Access::miss, folder / name}));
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

TEST_F(ProbedProgram, OutsideFlakecovNoOtherProcessIsExamined) {
  compile("program", "int main(void) { hit(1); }");
  compile("parent", R"(
    #include <sys/inotify.h>
    int main(int count, char** words) {
      struct rlimit limit;
      getrlimit(RLIMIT_LOCKS, &limit);
      if (count > 1) limit.rlim_cur = limit.rlim_max, setrlimit(RLIMIT_LOCKS, &limit);
      char text[256];
      sprintf(text, "/proc/%d/environ", getpid());
      const int opens = inotify_init1(IN_NONBLOCK);
      open(text, 0);
      inotify_add_watch(opens, text, IN_OPEN);
      if (fork() == 0) execve("program", words, NULL);
      wait(0);
      puts(read(opens, text, sizeof text) > 0 ? "opened" : "left alone");
    })",
          "gcc -static");
  EXPECT_EQ(run("./parent").output, "opened\n");
  EXPECT_EQ(run_process({{"./parent", "outside"}, folder}).output, "left alone\n");
}

TEST_F(ProbedProgram, NoMockOfTheCLibraryIsCalled) {
  std::string mocks;
  std::string wrappers;
  std::string flags;
  for (const std::string name : {"syscall", "secure_getenv", "getauxval", "dl_iterate_phdr", "dlsym", "timespec_get",
                                 "clock_gettime", "closedir", "readdir"}) {
    mocks += "void " + name + "(void) { __builtin_trap(); }\n";
    wrappers += "void __wrap_" + name + "(void) { __builtin_trap(); }\n";
    flags += " -Wl,--wrap=" + name;
  }
  write_file(folder / "mocks.c", mocks);
  write_file(folder / "wrappers.c", wrappers);
  for (const std::string& mocked : {std::string(" mocks.c -rdynamic"), " wrappers.c" + flags}) {
    compile("program", R"(
      #include <glob.h>
      int main(void) { glob_t found; flakecov_case_started("a", 0, 0); hit(1); return glob("*.c", 0, 0, &found); })",
            "gcc" + mocked);
    const Execution ran = run("./program");
    EXPECT_EQ(ran.outcome, Outcome::passed) << mocked;
    EXPECT_THAT(slots_of(ran.trace), ElementsAre(1));
  }
}

TEST_F(ProbedProgram, AHitBeforeTheRuntimeStartsIsKept) {
  compile("libearly.so", "void work(void); __attribute__((constructor)) static void early(void) { work(); }",
          "gcc -shared -fPIC");
  compile("program", "void work(void) { hit(5000); } int main(void) {}", "gcc -Wl,--no-as-needed ./libearly.so");
  EXPECT_THAT(slots_of(run("./program").trace), ElementsAre(5000));
}

TEST_F(ProbedProgram, ALibraryInAnotherNamespaceKeepsItsHits) {
  compile("libplug.so", "void work(void) { hit(7); }", "gcc -shared -fPIC");
  compile("program", R"(
    int main(void) { ((void (*)(void))dlsym(dlmopen(LM_ID_NEWLM, "./libplug.so", RTLD_NOW), "work"))(); })");
  const Trace trace = run("./program").trace;
  EXPECT_THAT(slots_of(trace), ElementsAre(7));
  EXPECT_THAT(trace.intervals[0].modules, testing::Contains(folder / "libplug.so"));
}

}  // namespace
}  // namespace flakecov
