#include "support/hash.h"
#include "tests/unit/runner/scripted_run.h"

namespace flakecov {
namespace {

class JudgeFiles : public ScriptedRun {
 protected:
  JudgeFiles() : plain(add("plain")), other(add("other")) {
    settings.confirm = Confirm::never;
    record_base();
  }

  std::string verdict_after(Access access, const std::string& path) {
    return ScriptedRun::verdict_after({{access, in_repository(path)}});
  }
  using ScriptedRun::verdict_after;

  ScriptedTest& plain;
  ScriptedTest& other;
};

TEST_F(JudgeFiles, AnEditedFileReachesItsReaders) {
  change_file("data/golden.txt", FileStatus::modified);
  change_file("a.cpp", FileStatus::modified, true);
  EXPECT_EQ(verdict_after(Access::read, "data/./../data//golden.txt"), "suspect");
  EXPECT_EQ(verdict_after(Access::look, "data/golden.txt"), "suspect");
  EXPECT_EQ(verdict_after(Access::read, "data/kept.txt"), "flaky");
  EXPECT_EQ(verdict_after(Access::list, "data"), "flaky");
  EXPECT_EQ(verdict_after(Access::look, "a.cpp"), "flaky");
  EXPECT_EQ(verdict_after(Access::read, "a.cpp"), "suspect");
}

TEST_F(JudgeFiles, LinksAreFollowedAndAChangedOneCounts) {
  change_file("data/golden.txt", FileStatus::modified);
  fs::create_directories(in_repository("deep/er"));
  fs::create_directory_symlink("../../data", in_repository("deep/er/link"));
  fs::create_symlink("loop", in_repository("loop"));
  EXPECT_EQ(verdict_after(Access::read, "deep/er/link/../data/golden.txt"), "suspect");
  EXPECT_EQ(verdict_after(Access::read, "deep/er/link/kept.txt"), "flaky");
  EXPECT_EQ(verdict_after(Access::read, "loop/file"), "flaky");
  project.inputs.push_back({in_repository("deep/er/link"), FileStatus::modified, false, {"deep/er/link", 0, "file"}});
  EXPECT_EQ(verdict_after(Access::read, "deep/er/link/kept.txt"), "suspect");
}

TEST_F(JudgeFiles, FoldersComeAndGoWithTheirFiles) {
  change_file("data/new/deep/x.txt", FileStatus::added);
  change_file("gone/y.txt", FileStatus::deleted);
  write_file(in_repository("data/new/ignored.pyc"), "");
  EXPECT_EQ(verdict_after(Access::list, "data"), "suspect");
  EXPECT_EQ(verdict_after(Access::look, "data"), "flaky");
  EXPECT_EQ(verdict_after(Access::look, "data/new"), "suspect");
  EXPECT_EQ(verdict_after(Access::look, "gone"), "suspect");
  EXPECT_EQ(verdict_after(Access::replace, "gone/out.txt"), "suspect");
  project.inputs.pop_back();
  EXPECT_EQ(verdict_after(Access::list, ""), "flaky");
}

TEST_F(JudgeFiles, WhatATestWroteItselfIsNoInput) {
  change_file("out.txt", FileStatus::modified);
  const std::string out = in_repository("out.txt");
  EXPECT_EQ(verdict_after({{Access::replace, out}, {Access::read, out}}), "flaky");
  EXPECT_EQ(verdict_after({{Access::write, out}, {Access::read, out}}), "suspect");
  EXPECT_EQ(verdict_after({{Access::read, out}, {Access::replace, out}}), "suspect");
}

TEST_F(JudgeFiles, AnUncertainFolderIsADoubtForThoseThatEnterIt) {
  project.uncertain_inputs[in_repository("vendor")] = {"submodule", "why", "remedy"};
  EXPECT_EQ(verdict_after(Access::read, "vendor/lib/x"), "unknown");
  EXPECT_EQ(verdict_after(Access::read, "vendored"), "flaky");
}

TEST_F(JudgeFiles, ChangesAndDoubtsTravelThroughFilesOfOtherTests) {
  ScriptedTest& middle = add("other next");
  other.own = {.slots = {changed}, .files = {{Access::replace, in_repository("one")}, {Access::write, "/dev/null"}}};
  middle.own.files = {{Access::read, in_repository("one")}, {Access::replace, in_repository("out/two")}};
  EXPECT_EQ(verdict_after(Access::read, "out/two"), "likely-flaky");
  EXPECT_EQ(suite.calls.at(1).first.size(), 3);
  EXPECT_EQ(verdict_after(Access::list, "out"), "likely-flaky");
  EXPECT_EQ(verdict_after({{Access::read, "/dev/null"}}), "flaky");
  other.adjust = [](Execution& it) { it.trace.damage = "cut short"; };
  EXPECT_EQ(verdict_after(Access::read, "out/two"), "unknown");
}

TEST_F(JudgeFiles, AFileThatIsNoLongerWrittenIsAChange) {
  other.own.files = {{Access::replace, in_repository("seed")}};
  plain.own.files = {{Access::read, in_repository("seed")}};
  record_base();
  EXPECT_EQ(verdict_after(Access::read, "seed"), "flaky");
  other.own.files.clear();
  EXPECT_EQ(verdict_after(Access::read, "seed"), "likely-flaky");
  suite.tests.erase("other");
  EXPECT_EQ(verdict_after(Access::read, "seed"), "likely-flaky");
}

TEST_F(JudgeFiles, PrerequisitesPassTheirChangesOn) {
  add("middle").test.prerequisites = {"other"};
  plain.test.prerequisites = {"middle"};
  record_base();
  EXPECT_EQ(verdict_after({}), "flaky");
  other.own.slots = {changed};
  EXPECT_EQ(verdict_after({}), "likely-flaky");
}

TEST_F(JudgeFiles, AModuleIsKnownByPathByContentsOrByName) {
  const std::string tool = settings.build_dir / "tool";
  const std::string copy = settings.build_dir / "copy";
  write_file(tool, "machine code");
  write_file(copy, "machine code");
  project.modules.push_back({.path = tool, .hash = hash_file(tool), .changes = {{"tool.c", 1, "start-up"}}});
  EXPECT_EQ(verdict_after({{Access::run, "/bin/sh"}}), "flaky");
  for (const std::string& path : {tool, copy, std::string("tool")}) {
    EXPECT_EQ(verdict_after({{Access::run, path}}), "suspect") << path;
  }
  EXPECT_EQ(verdict_after({{Access::read, tool}}), "suspect");
  plain.adjust = [](Execution& it) { it.trace.intervals[0].modules.emplace_back("/gone/stranger"); };
  EXPECT_EQ(verdict_after({}), "suspect");
}

TEST_F(JudgeFiles, AProgramThatLeavesNoTraceIsADoubt) {
  plain.adjust = [](Execution& it) { it.trace.intervals.clear(); };
  EXPECT_EQ(verdict_after({}), "unknown");
  EXPECT_EQ(result("plain").doubt_code, "silent-program");
}

TEST_F(JudgeFiles, AStaticProgramIsClearedOnlyIfNobodyOpenedAChangedFile) {
  change_file("README.md", FileStatus::modified);
  change_file("a.cpp", FileStatus::modified, true);
  bool reads_source = false;
  plain.adjust = [&](Execution& it) {
    it.trace.unwatched_programs = {program};
    if (reads_source) read_file(in_repository("a.cpp"));
  };
  EXPECT_EQ(verdict_after({}), "flaky");
  reads_source = true;
  EXPECT_EQ(verdict_after({}), "unknown");
  reads_source = false;
  change_file("data/old.txt", FileStatus::deleted);
  EXPECT_EQ(verdict_after({}), "unknown");
}

}  // namespace
}  // namespace flakecov
