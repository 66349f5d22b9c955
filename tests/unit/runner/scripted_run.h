// Drives the judge with traces written by hand, over a real repository and store.
#pragma once

#include <gmock/gmock.h>

#include <csignal>

#include "runner/judge/judge_suite.h"

namespace flakecov {

// A case, or what a program does outside its cases.
struct ScriptedStep {
  std::string name;
  std::vector<Outcome> outcomes = {Outcome::passed};  // one for each time that it runs; the last one repeats
  std::vector<uint32_t> slots;
  std::vector<FileAccess> files;
  size_t runs = 0;

  Outcome next_outcome() { return outcomes[std::min(runs++, outcomes.size() - 1)]; }
};

struct ScriptedTest {
  SuiteTest test;
  ScriptedStep own;
  std::vector<ScriptedStep> cases;
  std::function<void(Execution&)> adjust;
};

class ScriptedSuite : public Suite {
 public:
  std::map<std::string, ScriptedTest> tests;
  std::vector<std::pair<std::vector<Selection>, Conditions>> calls;
  bool is_parallel = false;

  std::vector<SuiteTest> list() override {
    std::vector<SuiteTest> listed;
    listed.reserve(tests.size());
    for (const auto& [name, script] : tests) listed.push_back(script.test);
    return listed;
  }

  std::vector<Execution> run(const std::vector<Selection>& selections, const Conditions& conditions) override {
    calls.emplace_back(selections, conditions);
    std::vector<Execution> executions;
    executions.reserve(selections.size());
    for (const Selection& selection : selections) {
      executions.push_back(execute(tests.at(selection.test), selection));
      clock_ += is_parallel && executions.size() > 1 ? 0 : 10;
      executions.back().lifetime = {clock_, clock_ + 5};
    }
    return executions;
  }

  std::optional<Selection> list_cases(const SuiteTest& test) override {
    Selection all{test.name, "googletest"};
    for (const ScriptedStep& step : tests.at(test.name).cases) all.cases.push_back(step.name);
    return all.cases.empty() ? std::nullopt : std::optional(all);
  }

  std::string rerun_command(const Selection& selection) override {
    return "rerun " + selection.test + " " + join(selection.cases, " ");
  }

 private:
  uint64_t clock_ = 0;

  static Execution execute(ScriptedTest& script, const Selection& selection) {
    Execution execution{.test = script.test, .outcome = script.own.next_outcome()};
    auto& intervals = execution.trace.intervals;
    intervals.push_back({script.own.slots, script.own.files, {script.test.command[0]}});
    FrameworkProcess process{"googletest", script.test.command[0], true, true};
    for (int repeat = 0; repeat < selection.repeats; ++repeat) {
      for (size_t i = 0; i < script.cases.size(); ++i) {
        ScriptedStep& step = script.cases[i];
        if (!selection.cases.empty() && std::ranges::count(selection.cases, step.name) == 0) continue;
        CaseRun& ran = process.cases.emplace_back(CaseRun{step.name, "../t.cpp", static_cast<int>(10 * (i + 1))});
        if (!process.finished) continue;
        ran.outcome = step.next_outcome();
        ran.span = {intervals.size(), intervals.size() + 1};
        intervals.push_back({step.slots, step.files});
        if (is_failure(ran.outcome)) execution.outcome = ran.outcome;
        process.finished = ran.outcome != Outcome::crashed && ran.outcome != Outcome::timed_out;
      }
    }
    process.span = {0, intervals.size()};
    if (process.finished) intervals.emplace_back();
    if (!script.cases.empty()) execution.trace.processes.push_back(process);
    execution.failed_by_exit_code = execution.outcome == Outcome::failed;
    execution.exit_code = execution.failed_by_exit_code ? 1 : 0;
    execution.signal = execution.outcome == Outcome::crashed ? SIGSEGV : 0;
    if (script.adjust) script.adjust(execution);
    return execution;
  }
};

class ScriptedRun : public testing::Test, Progress {
 protected:
  static constexpr uint32_t changed = 1;  // slots
  static constexpr uint32_t weakly_changed = 2;
  const std::vector<Outcome> fails = {Outcome::failed};
  const std::vector<Outcome> fails_once = {Outcome::failed, Outcome::passed};

  ScriptedRun() : store(folder.path() / "history.db") {
    settings.root = real_path(folder.path()) / "repo";
    settings.build_dir = real_path(folder.path()) / "build";
    write_file(settings.root / "data/kept.txt", "kept");
    git({"init", "-q", "-b", "main"});
    project = {.system = "cmake", .build_dir = settings.build_dir, .configuration = "gcc"};
    project.modules = {{.path = program}};
    commit();
  }

  std::string git(Words words) {
    words.insert(words.begin(), {"git", "-c", "user.name=dev", "-c", "user.email=dev@example.org"});
    const ProcessResult result = run_process({words, settings.root});
    EXPECT_TRUE(result.ok()) << result.output;
    return std::string(trim(result.output));
  }

  void commit() {
    git({"add", "-A"});
    git({"commit", "-q", "--allow-empty", "-m", "step"});
    project.base = project.commit;
    project.commit = git({"rev-parse", "HEAD"});
  }

  ScriptedTest& add(const std::string& name, const Words& cases = {}) {
    ScriptedTest& script = suite.tests[name] = {{name, {program}, settings.build_dir}};
    for (const std::string& one : cases) script.cases.push_back({one});
    return script;
  }

  // Runs the tests as they stand, and moves on to a commit with one strong and one weak probe.
  void record_base() {
    run();
    commit();
    project.probes = {{changed, {"a.cpp", 7, "statement"}}, {weakly_changed, {"a.cpp", 9, "edit", "", true}}};
  }

  void run() {
    suite.calls.clear();
    for (auto& [name, script] : suite.tests) {
      script.own.runs = 0;
      for (ScriptedStep& step : script.cases) step.runs = 0;
    }
    judged = judge_suite(settings, project, suite, store, *this, [&](const auto&) { return project; });
  }

  const TestResult& result(const std::string& name) const {
    const auto found = std::ranges::find(judged.run.tests, name, [](const TestResult& test) { return test.id.name; });
    if (found == judged.run.tests.end()) throw std::out_of_range("no result for " + name);
    return *found;
  }

  std::string verdict(const std::string& name) const {
    return result(name).verdict ? std::string(name_of(*result(name).verdict)) : "none";
  }

  std::string in_repository(const std::string& path) const { return settings.root / path; }

  void change_file(const std::string& path, FileStatus status, bool compiled = false) {
    if (status != FileStatus::deleted) write_file(in_repository(path), "new");
    project.inputs.push_back({in_repository(path), status, compiled, {path, 0, "file"}});
  }

  // The verdict of a plain test that makes these accesses and fails.
  std::string verdict_after(const std::vector<FileAccess>& files) {
    suite.tests.at("plain").own = {.outcomes = fails, .files = files};
    run();
    return verdict("plain");
  }

  TemporaryFolder folder;
  const std::string program = real_path(folder.path()) / "build/t";
  Store store;
  Settings settings;
  BuiltProject project;
  ScriptedSuite suite;
  JudgedRun judged;

 private:
  void stage(std::string_view /*title*/) override {}
  void status(std::string_view /*line*/) override {}
  void note(std::string_view /*text*/) override {}
};

}  // namespace flakecov
