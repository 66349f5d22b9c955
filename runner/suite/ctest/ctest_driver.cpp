// Positions are given to the listed tests, then to the hooks, and then to CTest itself.
#include <algorithm>
#include <set>
#include <utility>

#include "runner/suite/ctest/hooks.h"
#include "runner/suite/ctest/results.h"
#include "runner/suite/ctest/shadow.h"
#include "support/error.h"
#include "support/json.h"

namespace flakecov {
namespace {

// One entry of ENVIRONMENT_MODIFICATION: NAME=OPERATION:VALUE.
void modify(Environment& environment, const std::string& entry) {
  const size_t equals = entry.find('=');
  const size_t colon = entry.find(':', equals);
  if (colon == std::string::npos) return;
  const std::string name = entry.substr(0, equals);
  const std::string operation = entry.substr(equals + 1, colon - equals - 1);
  const std::string value = entry.substr(colon + 1);
  const std::string old = environment.contains(name) ? environment[name].value_or("") : environment_value(name.c_str());
  const char* separator = old.empty() || operation.starts_with("string") ? ""
                          : operation.starts_with("path")                ? ":"
                                                                         : ";";
  if (operation == "set") environment[name] = value;
  if (operation == "unset") environment[name] = std::nullopt;
  if (operation.ends_with("_append")) environment[name] = old + separator + value;
  if (operation.ends_with("_prepend")) environment[name] = value + separator + old;
}

// By these times, a parallel CTest starts the longest tests first.
void copy_costs(const fs::path& from, const fs::path& to) {
  constexpr const char* costs = "Testing/Temporary/CTestCostData.txt";
  std::error_code ignored;
  fs::create_directories((to / costs).parent_path(), ignored);
  fs::remove(to / costs, ignored);
  fs::copy_file(from / costs, to / costs, ignored);
}

void copy_logs(const fs::path& from, const fs::path& to) {
  std::error_code ignored;
  fs::copy(from / "Testing", to / "Testing", fs::copy_options::recursive | fs::copy_options::overwrite_existing,
           ignored);
}

class CTestDriver final : public Driver {
 public:
  explicit CTestDriver(const DriverContext& context) : context_(context), build_dir_(context.project.build_dir) {}

  std::vector<SuiteTest> find_tests() override {
    refuse_repeat_option(context_.settings.test_args);
    global_ = read_global_settings(context_);
    CTestListing listing = list_ctest_entries(context_, global_);
    entries_ = std::move(listing.entries);
    variables_ = std::move(listing.variables);
    if (entries_.empty()) {
      Words arguments = global_.arguments.selecting;
      append(arguments, global_.arguments.running);
      throw Error(arguments.empty()
                      ? "no tests found: call enable_testing() in the top CMakeLists.txt and add them with add_test()"
                      : "no tests found with the CTest arguments " + shell_join(arguments));
    }
    hooks_ = add_hooks(entries_, global_, variables_, build_dir_);
    std::vector<SuiteTest> tests;
    tests.reserve(entries_.size());
    for (const CTestEntry& entry : entries_) tests.push_back(entry.test);
    return tests;
  }

  // A hook need not bear running twice in a row, so each further job for one gets a round of its own.
  std::vector<Execution> run(const std::vector<Job>& jobs, const Conditions& conditions) override {
    std::vector<std::vector<size_t>> rounds(1);
    std::map<size_t, size_t> times;
    for (size_t at = 0; at < jobs.size(); ++at) {
      if (jobs[at].test >= own_position()) throw Error("CTest itself cannot be run as a test");
      const size_t round = jobs[at].test < entries_.size() ? 0 : times[jobs[at].test]++;
      rounds.resize(std::max(rounds.size(), round + 1));
      rounds[round].push_back(at);
    }
    std::vector<Execution> executions(jobs.size());
    for (const std::vector<size_t>& round : rounds) {
      std::vector<Job> own;
      own.reserve(round.size());
      for (const size_t at : round) own.push_back(jobs[at]);
      Ran ran = run_with_hooks(own, conditions);
      for (const size_t at : round) executions[at] = std::move(ran.extract(ran.lower_bound(jobs[at].test)).mapped());
      for (auto& [position, added] : ran) executions.push_back(std::move(added));
    }
    return executions;
  }

  std::string rerun_command(size_t test) override {
    Words words{"ctest", "--test-dir", build_dir_, "--output-on-failure"};
    if (test < entries_.size()) {
      std::string pattern = "^";
      for (const char c : entries_[test].name)
        pattern += (contains("^$.*+?()[]|\\", {&c, 1}) ? "\\" : "") + std::string(1, c);
      append(words, {"-R", pattern + "$"});
    }
    // The preset stands for its variables, whose values must stay out of the store.
    const bool has_preset = !global_.preset.empty();
    if (has_preset) append(words, {"--preset", global_.preset, "--overwrite", "BuildDirectory=" + build_dir_.string()});
    append(words, global_.arguments.running);
    const Words for_tests = read_ctest_arguments(context_.settings.test_args, build_dir_).for_tests;
    if (!for_tests.empty()) words.emplace_back("--");
    append(words, for_tests);
    return has_preset ? "(cd " + shell_join({context_.settings.source_dir}) + " && " + shell_join(words) + ")"
                      : shell_join(words);
  }

  Environment environment_of(const SuiteTest& test) override {
    Environment environment = Driver::environment_of(test);
    for (const auto& [name, value] : variables_.compared) {
      if (environment.contains(name) && environment[name] == value) environment[name] = variables_.values.at(name);
    }
    if (const auto found = test.properties.find("ENVIRONMENT_MODIFICATION"); found != test.properties.end()) {
      for (const std::string& entry : Json::parse(found->second).get<Words>()) modify(environment, entry);
    }
    return environment;
  }

 private:
  using Ran = std::multimap<size_t, Execution>;  // by position, and then in the order of the jobs

  size_t own_position() const { return entries_.size() + hooks_.size(); }

  Ran run_with_hooks(const std::vector<Job>& jobs, const Conditions& conditions) {
    std::vector<ShadowTest> shadows = shadows_for(jobs);
    HookRunner hooks(context_.launches, conditions.environment);
    Ran ran;
    const auto run_hooks = [&](HookTime time) {
      for (size_t at = 0; at < hooks_.size(); ++at) {
        if (hooks_[at].time != time) continue;
        const size_t position = entries_.size() + at;
        const auto job = std::ranges::find(jobs, position, &Job::test);
        ran.emplace(position,
                    hooks.run(hooks_[at], job != jobs.end() ? job->invocation : Invocation{hooks_[at].test.command}));
      }
    };
    run_hooks(HookTime::before_tests);
    const std::string obstacle = hooks.obstacle();
    const ProcessResult ctest = obstacle.empty() && !shadows.empty() ? run_ctest(shadows, conditions) : ProcessResult();
    run_hooks(HookTime::after_tests);

    bool is_explained = ctest.ok() || pending_interrupt() != 0;
    for (const ShadowTest& shadow : shadows) {
      Execution execution =
          obstacle.empty() ? collect_execution(shadow) : unstarted_execution(shadow.entry->test, obstacle);
      is_explained = is_explained || (!shadow.status.empty() && fails_the_runner(execution.outcome));
      ran.emplace(shadow.entry - entries_.data(), std::move(execution));
    }
    if (!is_explained) ran.emplace(own_position(), runner_failure("ctest", build_dir_, ctest));
    return ran;
  }

  std::vector<ShadowTest> shadows_for(const std::vector<Job>& jobs) const {
    std::vector<ShadowTest> shadows;
    bool wants_post_test = false;
    for (const Job& job : jobs) {
      if (job.test < entries_.size()) {
        shadows.push_back({&entries_[job.test], job.invocation});
      } else if (hooks_[job.test - entries_.size()].time == HookTime::after_tests) {
        wants_post_test = true;
      }
    }
    // Such a hook looks at what the tests left.
    if (wants_post_test && shadows.empty()) {
      for (const CTestEntry& entry : entries_) shadows.push_back({&entry, {entry.test.command}});
    }
    add_fixtures(shadows);
    return shadows;
  }

  void add_fixtures(std::vector<ShadowTest>& shadows) const {
    std::set<const CTestEntry*> present;
    for (const ShadowTest& shadow : shadows) present.insert(shadow.entry);
    std::set<std::string> served;
    for (size_t at = 0; at < shadows.size(); ++at) {
      for (const std::string& fixture : shadows[at].entry->required_fixtures) {
        if (!served.insert(fixture).second) continue;
        for (const CTestEntry& entry : entries_) {
          if (std::ranges::count(entry.served_fixtures, fixture) > 0 && present.insert(&entry).second) {
            shadows.push_back({&entry, {entry.test.command}});
          }
        }
      }
    }
  }

  Words words_of(const ShadowTest& shadow) const {
    const SuiteTest& test = shadow.entry->test;
    if (test.command.front() == "NOT_AVAILABLE") return test.command;
    const bool is_searched =
        std::ranges::any_of(Words{"PASS_REGULAR_EXPRESSION", "FAIL_REGULAR_EXPRESSION", "TIMEOUT_AFTER_MATCH"},
                            [&](const std::string& property) { return test.properties.contains(property); });
    // CTest waits until a child in the background lets go of the output.
    Words options{is_searched ? "-ad" : "-d"};
    if (shadow.entry->grace_seconds > 0) append(options, {"-g", std::to_string(shadow.entry->grace_seconds)});
    return context_.launches.launch_words(shadow.files, shadow.invocation, options);
  }

  Command ctest_command(const fs::path& shadow, const Conditions& conditions) {
    Command ctest{{global_.program}, shadow, conditions.environment};
    ctest.environment.insert(global_.variables.values.begin(), global_.variables.values.end());
    for (const char* name : {"CTEST_OUTPUT_ON_FAILURE", "CTEST_PROGRESS_OUTPUT"})
      ctest.environment[name] = std::nullopt;
    append(ctest.words, global_.arguments.running);
    // A retry would replace a report on all tests by one on a few.
    append(ctest.words, std::exchange(global_.arguments.reporting, {}));
    const int jobs = conditions.serial ? 1 : context_.settings.jobs;
    if (jobs > 0) append(ctest.words, {"-j", std::to_string(jobs)});
    return ctest;
  }

  ProcessResult run_ctest(std::vector<ShadowTest>& shadows, const Conditions& conditions) {
    std::map<size_t, std::vector<Words>> commands;
    std::vector<ShadowTest*> numbered;
    for (ShadowTest& shadow : shadows) {
      shadow.files = context_.launches.fresh_path();
      commands[shadow.entry->call].push_back(words_of(shadow));
      numbered.push_back(&shadow);
    }
    std::ranges::sort(numbered, {}, [](const ShadowTest* shadow) { return std::pair(shadow->entry->call, shadow); });

    const Command ctest = ctest_command(write_ctest_shadow(context_, global_, commands), conditions);
    copy_costs(build_dir_, ctest.directory);
    CTestLines lines(std::move(numbered), context_.progress);
    ProcessResult result = LaunchFolder::run_guarded(
        ctest, {.on_line = [&](std::string_view line) { lines.add(line); }, .output_limit = 2000});
    copy_costs(ctest.directory, build_dir_);
    // A hook may look through them.
    if (!global_.custom.post_test.empty()) copy_logs(ctest.directory, build_dir_);
    std::error_code ignored;
    fs::remove_all(ctest.directory, ignored);
    const bool ran_none = std::ranges::all_of(shadows, [](const ShadowTest& shadow) { return shadow.status.empty(); });
    if (ran_none && result.ok() && pending_interrupt() == 0) throw Error("CTest ran no test\n" + result.output);
    return result;
  }

  DriverContext context_;
  fs::path build_dir_;
  GlobalSettings global_;
  SharedVariables variables_;
  std::vector<CTestEntry> entries_;
  std::vector<Hook> hooks_;
};

}  // namespace

std::unique_ptr<Driver> make_cmake_driver(const DriverContext& context) {
  return std::make_unique<CTestDriver>(context);
}

}  // namespace flakecov
