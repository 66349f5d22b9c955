#include "runner/suite/suite.h"

#include <algorithm>
#include <set>

#include "runner/suite/case_timeline.h"
#include "runner/suite/driver.h"
#include "runtime/hits.h"
#include "support/error.h"

namespace flakecov {
namespace {

bool uses_own_command(const Settings& settings, const BuiltProject& project) {
  return project.system == "command" || !settings.test_command.empty();
}

std::unique_ptr<Driver> make_driver(const DriverContext& context) {
  if (uses_own_command(context.settings, context.project)) return make_command_driver(context);
#define FLAKECOV_BUILD_SYSTEM(name) \
  if (context.project.system == #name) return make_##name##_driver(context);
#include "runner/build/systems/list.def"
#undef FLAKECOV_BUILD_SYSTEM
  throw Error("the build was made with an unknown system; run `flakecov build` again");
}

class TracedSuite final : public Suite {
 public:
  // The user's own command may compile more probes than the build has placed so far.
  TracedSuite(const Settings& settings, const BuiltProject& project, Progress& progress)
      : launches_(uses_own_command(settings, project) && !project.base.empty() ? FLAKECOV_SLOT_COUNT
                                                                               : project.slot_count),
        driver_(make_driver({settings, project, progress, launches_})) {}

  std::vector<SuiteTest> list() override {
    find_tests();
    return listed_;
  }

  std::vector<Execution> run(const std::vector<Selection>& selections, const Conditions& conditions) override {
    if (selections.empty()) return {};
    std::vector<Job> jobs;
    jobs.reserve(selections.size());
    for (const Selection& selection : selections) {
      const size_t position = position_of(selection.test);
      jobs.push_back({position, select_cases(tests_[position], selection, launches_.fresh_path())});
      jobs.back().invocation.untraced = selection.untraced;
      Words& words = jobs.back().invocation.words;
      words.insert(words.begin(), selection.wrapper.begin(), selection.wrapper.end());
    }
    std::vector<Execution> executions = driver_->run(jobs, conditions);
    for (size_t index = 0; index < executions.size(); ++index) {
      Execution& execution = executions[index];
      remember(execution.test);
      if (index < jobs.size()) require_selected_cases(execution, jobs[index].invocation);
      settle_unfinished_cases(execution);
      add_unannounced_cases(execution,
                            index < jobs.size() ? jobs[index].invocation : Invocation{execution.test.command});
    }
    return executions;
  }

  // Cases that share a name can only be selected together.
  std::optional<Selection> list_cases(const SuiteTest& test) override {
    std::optional<Selection> all = list_cases_of(test, {test.command});
    std::set<std::string> seen;
    if (all) std::erase_if(all->cases, [&](const std::string& name) { return !seen.insert(name).second; });
    return all;
  }

  Environment environment_of(const SuiteTest& test) override { return driver_->environment_of(test); }

  fs::path running_folder() const override { return launches_.running_folder(); }

  std::string rerun_command(const Selection& selection) override {
    const size_t position = position_of(selection.test);
    const SuiteTest& test = tests_[position];
    const Invocation invocation = select_cases(test, selection);
    // Only the runner starts fixtures, and the values of variables must stay out of the store.
    if (invocation.words == test.command || !test.prerequisites.empty() || !driver_->environment_of(test).empty()) {
      return driver_->rerun_command(position);
    }
    return "(cd " + shell_join({test.directory}) + " && " + shell_join(invocation.words) + ")";
  }

 private:
  void find_tests() {
    if (!listed_.empty()) return;
    listed_ = driver_->find_tests();
    for (const SuiteTest& test : listed_) remember(test);
  }

  void remember(const SuiteTest& test) {
    if (positions_.try_emplace(test.name, tests_.size()).second) tests_.push_back(test);
  }

  size_t position_of(const std::string& name) {
    find_tests();
    const auto found = positions_.find(name);
    if (found == positions_.end()) throw Error("the project has no test named " + name);
    return found->second;
  }

  std::optional<Selection> list_cases_of(const SuiteTest& test, Invocation invocation) {
    if (test.command.empty()) return std::nullopt;
    const std::string framework = framework_of(test.directory / test.command.front());
    if (framework.empty()) return std::nullopt;
    for (const std::string& argument : listing_arguments(framework)) invocation.words.push_back(argument);
    const fs::path files = launches_.fresh_path();
    const Words words = launches_.launch_words(files, invocation, {"-l", "-t", "60"});
    run_process({words, test.directory, driver_->environment_of(test)});
    const Execution listing = LaunchFolder::collect(files);
    const auto root = std::ranges::find_if(listing.trace.processes, &FrameworkProcess::is_root);
    if (listing.outcome != Outcome::passed || root == listing.trace.processes.end()) return std::nullopt;
    Selection selection{.test = test.name, .framework = root->framework};
    for (const CaseRun& listed : root->cases) {
      if (listed.outcome == Outcome::not_run) selection.cases.push_back(listed.name);
    }
    return selection;
  }

  // Where the listener cannot know the selection, a run that may have stopped early is asked for it afterwards.
  void add_unannounced_cases(Execution& execution, const Invocation& invocation) {
    const auto root = std::ranges::find_if(execution.trace.processes, &FrameworkProcess::is_root);
    if (root == execution.trace.processes.end() || listing_arguments(root->framework).empty()) return;
    if (root->finished && execution.outcome == Outcome::passed) return;
    std::set<std::string> seen;
    for (const CaseRun& test : root->cases) seen.insert(test.name);
    std::map<std::string, size_t> namesakes;
    const Selection selected = list_cases_of(execution.test, invocation).value_or(Selection{});
    for (const std::string& listed : selected.cases) {
      const std::string name = numbered_name(listed, ++namesakes[listed]);
      if (!seen.contains(name)) root->cases.push_back({.name = name});
    }
  }

  LaunchFolder launches_;
  std::unique_ptr<Driver> driver_;
  std::vector<SuiteTest> listed_;
  std::vector<SuiteTest> tests_;  // also those that turned up in a run
  std::map<std::string, size_t> positions_;
};

}  // namespace

void settle_unfinished_cases(Execution& execution) {
  for (FrameworkProcess& process : execution.trace.processes) {
    double seconds_left = execution.seconds;
    for (CaseRun& test : process.cases) {
      seconds_left -= test.seconds;
      if (test.outcome != Outcome::crashed || test.span.end != execution.trace.intervals.size()) continue;
      if (execution.outcome == Outcome::timed_out || execution.outcome == Outcome::not_run) {
        test.outcome = execution.outcome;
      }
      if (process.is_root) test.seconds = std::max(seconds_left, 0.0);
      const bool is_explained = process.is_root && !execution.detail.empty();
      const std::string ending = "its process ended during the case" + (is_explained ? ": " + execution.detail : "");
      test.message += (test.message.empty() ? "" : "\n") + ending;
    }
  }
}

std::unique_ptr<Suite> open_suite(const Settings& settings, const BuiltProject& project, Progress& progress) {
  return std::make_unique<TracedSuite>(settings, project, progress);
}

}  // namespace flakecov
