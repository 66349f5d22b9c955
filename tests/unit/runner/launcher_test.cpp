// The launcher's options, and what it records of a test's lifetime.
#include "runner/suite/launch_folder.h"
#include "tests/unit/runner/probed_program.h"

namespace flakecov {
namespace {

class Launcher : public ProbedProgram {
 protected:
  Execution launch(const std::string& options, const std::string& script) {
    const fs::path files = folder / "files";
    Words words{installed_helper("flakecov-launch"), "-f", files, "-w", installed_helper("flakecov-watcher.so")};
    append(words, split(options, ' '));
    append(words, {"--", "sh", "-c", script});
    run_process({words, folder});
    return LaunchFolder::collect(files);
  }
};

TEST_F(Launcher, KeepsAFileNamedByTheStartWhileTheTestRuns) {
  fs::create_directory(folder / "running");
  const Execution ran = launch("-r running", "ls running");
  EXPECT_EQ(ran.output, std::to_string(ran.lifetime.start) + "\n");
  EXPECT_TRUE(fs::is_empty(folder / "running"));
}

TEST_F(Launcher, AnUntracedTestHasOnlyAResult) {
  const Execution ran = launch("-u", "echo \"[$FLAKECOV_TRACE]\"; grep -c flakecov-watcher /proc/$$/maps; exit 3");
  EXPECT_EQ(ran.output, "[]\n0\n");
  EXPECT_EQ(ran.exit_code, 3);
  EXPECT_NE(ran.trace.damage, "");
}

TEST_F(Launcher, AStoppedTestGetsItsGracePeriod) {
  const Execution ran = launch("-t 1 -g 20", "trap 'kill $!; sleep 0.5; echo tidied; exit' ALRM; sleep 30 & wait");
  EXPECT_THAT(ran.output, testing::HasSubstr("tidied"));
  EXPECT_NE(ran.lifetime.end, UINT64_MAX);
}

TEST_F(Launcher, ALifetimeCoversAChildThatOutlivesTheTestBriefly) {
  const Execution ran = launch("-a", "(sleep 0.2; date +%s%N) &");
  EXPECT_GE(ran.lifetime.end, std::strtoull(ran.output.c_str(), nullptr, 10));
}

}  // namespace
}  // namespace flakecov
