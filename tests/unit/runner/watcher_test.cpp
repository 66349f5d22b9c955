// What the watcher logs of real programs, and that they do not notice it.
#include "tests/unit/runner/probed_program.h"

namespace flakecov {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class WatchedProgram : public ProbedProgram {
 protected:
  // In order. `name` is a path in the folder, or an address.
  std::vector<Access> accesses_to(const Execution& ran, const std::string& name) const {
    std::vector<Access> found;
    for (const FileAccess& file : ran.trace.intervals.at(0).files) {
      if (file.path == name || file.path == (folder / name).native()) found.push_back(file.access);
    }
    return found;
  }
};

TEST_F(WatchedProgram, EveryKindOfCallIsSeen) {
  using enum Access;
  const std::vector<std::pair<std::vector<Access>, std::string>> expected{
      {{read}, "open fortified folder/openat fopen freopen linked folder/../pointed addopen"},
      {{look}, "stat lstat folder/fstatat statx access readlink realpath folder kept"},
      {{miss}, "no/folder no-open no-stat no-unlink no-rename no-chdir folder/moved"},
      {{miss}, "no-statvfs no-pathconf no-ftok no-inotify no-xattr no-chown"},
      {{list}, "opendir scandir glob/deep nftw/deep"},
      {{list, look}, "fts/deep"},
      {{look, list}, "fdopendir nftw"},
      {{miss, list}, "no-opendir"},
      {{write}, "appended chmod"},
      {{read, write}, "both"},
      {{create}, "made exclusive mkdir link folder/symlink unreplaced"},
      {{replace}, "creat replaced rename"},
      {{look, replace}, "truncate"},
      {{read, replace}, "left right"},
      {{remove}, "unlink"},
      {{read, remove}, "renamed"},
      {{miss, run}, "execl"},
      {{run}, "./dlopen.so libbare.so"},
      {{}, "/proc/self"}};
  for (const std::string flags : {"", "-O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64"}) {
    shell(
        "rm -rf *; mkdir -p folder opendir fdopendir scandir glob/deep nftw/deep fts/deep;"
        "touch open fortified folder/openat fopen freopen stat lstat folder/fstatat statx access readlink realpath;"
        "touch both appended chmod truncate unlink renamed linked kept left right addopen glob/deep/a.txt;"
        "gcc -w -o program " +
        flags + " " + shell_join({FLAKECOV_TESTS_DIR "/programs/file_calls.c"}));
    const Execution ran = ProbedProgram::run("./program");
    EXPECT_EQ(ran.output, "glob/deep/a.txt\nerrno kept, dlerror kept\n");
    for (const auto& [accesses, paths] : expected) {
      for (const std::string& path : split(paths, ' ')) EXPECT_EQ(accesses_to(ran, path), accesses) << path << flags;
    }
  }
}

TEST_F(WatchedProgram, AddressesAreLoggedAsFilesAre) {
  shell("gcc -w -o program " + shell_join({FLAKECOV_TESTS_DIR "/programs/address_calls.c"}));
  const Execution ran = run("./program");
  ASSERT_EQ(ran.outcome, Outcome::passed) << ran.output;
  std::map<std::string, std::string> names;
  for (const std::string& line : split(ran.output, '\n')) {
    names[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  }
  const auto of = [&](const char* kind) { return accesses_to(ran, names.at(kind)); };
  EXPECT_THAT(of("stream"), ElementsAre(Access::create, Access::miss, Access::look, Access::read, Access::write));
  for (const char* kind : {"datagram", "abstract"}) {
    EXPECT_THAT(of(kind), ElementsAre(Access::create, Access::read, Access::write)) << kind;
  }
  EXPECT_THAT(of("local"), ElementsAre(Access::miss, Access::create, Access::read, Access::write));
  for (const char* kind : {"memory", "semaphore", "queue"}) {
    EXPECT_THAT(of(kind), ElementsAre(Access::miss, Access::create, Access::remove)) << kind;
  }
  EXPECT_THAT(of("key"), ElementsAre(Access::create, Access::read, Access::write));
}

TEST_F(WatchedProgram, OnlyALimitOnMemoryOrCallsIsConfinement) {
  compile("program", "#include <sys/prctl.h>\nint main(void) { return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); }");
  for (const char* script : {"./program", "ulimit -v 4000000", "ulimit -d 4000000"}) {
    EXPECT_TRUE(run(script).trace.is_confined) << script;
  }
  EXPECT_FALSE(run("ulimit -c 0; ulimit -n 100; ulimit -v unlimited").trace.is_confined);
}

TEST_F(WatchedProgram, AWalkGoesOnlyAsFarAsItsCallerWants) {
  shell("mkdir -p tree/a/b other/c; touch tree/a/b/file");
  compile("program", R"(
    #include <ftw.h>
    static int stop(const char* path, const struct stat* status, int type, struct FTW* at) { return 7; }
    static int go_on(const char* path, const struct stat* status, int type) { return 0; }
    static int nest(const char* path, const struct stat* status, int type, struct FTW* at) { return ftw("other", go_on, 4); }
    int main(int count, char** words) {
      if (words[1][0] == 'n') return nftw("tree", nest, 4, 0);
      return nftw("tree", stop, 4, words[1][0] == 'd' ? FTW_DEPTH | FTW_CHDIR : 0) != 7;
    })");
  const Execution stopped = run("./program stop");
  EXPECT_EQ(stopped.outcome, Outcome::passed);
  EXPECT_THAT(accesses_to(stopped, "tree/a"), IsEmpty());
  const Execution deep = run("./program deep");
  EXPECT_THAT(accesses_to(deep, "tree/a/b/file"), ElementsAre(Access::look));
  for (const char* path : {"tree", "tree/a", "tree/a/b"}) {
    EXPECT_THAT(accesses_to(deep, path), testing::Contains(Access::list)) << path;
  }
  const Execution nested = run("./program nested");
  for (const char* path : {"tree/a/b", "other/c"}) EXPECT_THAT(accesses_to(nested, path), ElementsAre(Access::list));
}

TEST_F(WatchedProgram, PythonSurveysOnlyFoldersOfModules) {
  shell("mkdir modules data; touch modules/helper.py data/one.txt");
  write_file(folder / "modules/main.py", "import helper, os\nfor _ in range(3): os.stat('data')\nos.listdir('data')\n");
  const Execution ran = run("python3 -B modules/main.py");
  EXPECT_THAT(accesses_to(ran, "modules"), ElementsAre(Access::look, Access::survey));
  EXPECT_THAT(accesses_to(ran, "data"), ElementsAre(Access::look, Access::list));
}

TEST_F(WatchedProgram, AFunctionKeepsTheVersionThatItsCallerWasLinkedAgainst) {
  write_file(folder / "versions.c", R"(
    __attribute__((symver("mkfifo@OLD"))) int older(void) { return 11; }
    __attribute__((symver("mkfifo@@NEW"))) int newer(void) { return 12; })");
  write_file(folder / "versions.map", "OLD { mkfifo; }; NEW { mkfifo; } OLD;");
  write_file(folder / "main.c", "int mkfifo(const char*, int);\nPIN\nint main(void) { return mkfifo(\"x\", 0); }");
  for (const std::string style : {"gnu", "sysv"}) {
    shell(
        "gcc -shared -fPIC versions.c -Wl,--version-script=versions.map,--hash-style=" + style + " -o libv.so;" +
        R"(gcc -DPIN= main.c ./libv.so -o new; gcc '-DPIN=asm(".symver mkfifo,mkfifo@OLD");' main.c ./libv.so -o old)");
    EXPECT_EQ(run("./old; echo $?; ./new; echo $?").output, "11\n12\n");
  }
}

#ifdef __x86_64__
TEST_F(WatchedProgram, AForeignProgramIsUnwatchedAndHearsNothingOfTheWatcher) {
  if (!fs::exists("/lib/ld-linux.so.2")) GTEST_SKIP() << "there is no 32-bit loader";
  write_file(folder / "exit.s", ".globl _start\n_start: mov $1, %eax; xor %ebx, %ebx; int $0x80\n");
  write_file(folder / "script", "#! " + (folder / "small").string() + " x\n");
  shell("as --32 exit.s -o exit.o; ld -m elf_i386 -pie -I /lib/ld-linux.so.2 exit.o -o small; chmod +x script");
  compile("spawn", "int main(int count, char** words) { posix_spawnp(0, \"small\", 0, 0, words, environ); wait(0); }");
  for (const char* script :
       {"./small", "./script", "env -i ./small", "PATH=$PWD:$PATH env small", "PATH=$PWD ./spawn"}) {
    const Execution ran = run(script);
    EXPECT_EQ(ran.output, "") << script;
    EXPECT_EQ(ran.outcome, Outcome::passed) << script;
    EXPECT_THAT(ran.trace.unwatched_programs, testing::SizeIs(1)) << script;
  }
  settings.test_command = {folder / "small"};
  const Execution direct = run_all().begin()->second;
  EXPECT_EQ(direct.output, "");
  EXPECT_THAT(direct.trace.unwatched_programs, ElementsAre(folder / "small"));
}
#endif

}  // namespace
}  // namespace flakecov
