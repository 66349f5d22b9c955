#include <algorithm>
#include <cstdio>
#include <set>
#include <utility>

#include "runner/suite/ctest/shadow.h"
#include "support/error.h"
#include "support/json.h"

namespace flakecov {
namespace {

// One test of the shadow folder.
struct ShadowTest {
  const CTestEntry* entry = nullptr;
  Invocation invocation;
  fs::path files;
  std::string status;  // as CTest printed it; empty until it has
  std::string remark;
  double seconds = 0;
};

// Follows CTest's lines, such as " 3/15 Test  #2: name .......***Timeout   0.20 sec". They are the only account that
// survives an interrupt, and that tells a timeout from a crash. A name or an expression may break one into several.
class CTestLines {
 public:
  CTestLines(std::vector<ShadowTest*> numbered, Progress& progress)
      : numbered_(std::move(numbered)), progress_(progress) {}

  void add(std::string_view line) {
    if (current_ == nullptr && !start(line)) return;
    text_.append(line).push_back('\n');
    if (line.ends_with(" sec")) finish();
  }

 private:
  bool start(std::string_view& line) {
    size_t number = 0;
    int length = 0;
    if (std::sscanf(std::string(line).c_str(), "%*u/%*u Test #%zu:%n", &number, &length) != 1 || length == 0 ||
        number - 1 >= numbered_.size()) {
      if (!trim(line).starts_with("Start ")) remark_ = trim(line);
      return false;
    }
    current_ = numbered_[number - 1];
    line.remove_prefix(std::min<size_t>(length + 1, line.size()));
    return true;
  }

  void finish() {
    std::string_view rest = text_;
    if (rest.starts_with(current_->entry->name)) rest.remove_prefix(current_->entry->name.size());
    rest.remove_suffix(std::min(rest.size(), std::string_view(" sec\n").size()));
    const size_t time = rest.find_last_not_of("0123456789.") + 1;
    current_->seconds = std::strtod(std::string(rest.substr(time)).c_str(), nullptr);
    rest = rest.substr(0, time);
    // Where the name was printed differently, it is skipped up to the status.
    const size_t stars = rest.find("***");
    current_->status = stars != std::string_view::npos  ? trim(rest.substr(stars + 3))
                       : trim(rest).ends_with("Passed") ? "Passed"
                                                        : trim(rest);
    current_->remark = std::exchange(remark_, "");
    progress_.status(std::to_string(++finished_) + "/" + std::to_string(numbered_.size()) + " " +
                     current_->entry->test.name);
    current_ = nullptr;
    text_.clear();
  }

  std::vector<ShadowTest*> numbered_;
  Progress& progress_;
  ShadowTest* current_ = nullptr;
  std::string text_;
  std::string remark_;
  size_t finished_ = 0;
};

void apply_status(Execution& execution, const ShadowTest& shadow) {
  const std::string& status = shadow.status;
  const auto& properties = execution.test.properties;
  if (status.empty()) {
    apply_runner_outcome(execution, Outcome::not_run, "CTest stopped before this test finished");
  } else if (status == "Passed") {
    apply_runner_outcome(execution, Outcome::passed, "");
  } else if (status.starts_with("Skipped") || contains(status, "(Disabled)")) {
    apply_runner_outcome(execution, Outcome::skipped, "");
  } else if (status.starts_with("Not Run")) {
    apply_runner_outcome(execution, Outcome::not_run, shadow.remark.empty() ? "CTest did not run it" : shadow.remark);
  } else if (status.starts_with("Timeout")) {
    apply_runner_outcome(execution, Outcome::timed_out, "CTest stopped it at its time limit");
    execution.seconds = shadow.seconds;
  } else if (status.starts_with("Failed ")) {
    apply_runner_outcome(execution, Outcome::failed, replace_all(std::string(trim(status.substr(7))), "\n]", "]"));
  } else if (execution.outcome == Outcome::not_run) {
    apply_runner_outcome(execution, status == "Failed" ? Outcome::failed : Outcome::crashed, status);
  } else {
    const bool should_have_failed = execution.outcome == Outcome::passed && properties.contains("WILL_FAIL");
    apply_runner_outcome(execution, Outcome::failed, should_have_failed ? "it passed, but WILL_FAIL is set" : "");
  }
}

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

class CTestDriver final : public Driver {
 public:
  explicit CTestDriver(const DriverContext& context) : context_(context) {}

  std::vector<SuiteTest> find_tests() override {
    refuse_repeat_option(context_.settings.test_args);
    entries_ = list_ctest_entries(context_);
    if (entries_.empty()) {
      throw Error(context_.settings.test_args.empty()
                      ? "no tests found: call enable_testing() in the top CMakeLists.txt and add them with add_test()"
                      : "no tests found with the CTest arguments " + shell_join(context_.settings.test_args));
    }
    std::vector<SuiteTest> tests;
    tests.reserve(entries_.size());
    for (const CTestEntry& entry : entries_) tests.push_back(entry.test);
    return tests;
  }

  std::vector<Execution> run(const std::vector<Job>& jobs, const Conditions& conditions) override {
    std::vector<ShadowTest> shadows;
    shadows.reserve(jobs.size());
    for (const Job& job : jobs) shadows.push_back({&entries_.at(job.test), job.invocation});
    add_fixtures(shadows);
    run_ctest(shadows, conditions);
    std::vector<Execution> executions;
    for (const ShadowTest& shadow : shadows) {
      Execution& execution = executions.emplace_back(LaunchFolder::collect(shadow.files));
      execution.test = shadow.entry->test;
      apply_status(execution, shadow);
    }
    return executions;
  }

  std::string rerun_command(size_t test) override {
    std::string pattern = "^";
    for (const char c : entries_.at(test).name)
      pattern += (contains("^$.*+?()[]|\\", {&c, 1}) ? "\\" : "") + std::string(1, c);
    Words words{"ctest", "--test-dir", context_.project.build_dir, "--output-on-failure", "-R", pattern + "$"};
    for (const std::string& argument : ctest_run_arguments(context_.settings.test_args)) words.push_back(argument);
    return shell_join(words);
  }

  Environment environment_of(const SuiteTest& test) override {
    Environment environment = Driver::environment_of(test);
    if (const auto found = test.properties.find("ENVIRONMENT_MODIFICATION"); found != test.properties.end()) {
      for (const std::string& entry : Json::parse(found->second).get<Words>()) modify(environment, entry);
    }
    return environment;
  }

 private:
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
    return context_.launches.launch_words(shadow.files, shadow.invocation, is_searched ? Words{"-ad"} : Words{});
  }

  void run_ctest(std::vector<ShadowTest>& shadows, const Conditions& conditions) {
    std::map<size_t, std::vector<Words>> commands;
    std::vector<ShadowTest*> numbered;
    for (ShadowTest& shadow : shadows) {
      shadow.files = context_.launches.fresh_path();
      commands[shadow.entry->call].push_back(words_of(shadow));
      numbered.push_back(&shadow);
    }
    std::ranges::sort(numbered, {}, [](const ShadowTest* shadow) { return std::pair(shadow->entry->call, shadow); });

    Command ctest{ctest_run_arguments(context_.settings.test_args), write_ctest_shadow(context_, commands),
                  conditions.environment};
    ctest.words.insert(ctest.words.begin(), "ctest");
    const int jobs = conditions.serial ? 1 : context_.settings.jobs;
    if (jobs > 0) ctest.words.insert(ctest.words.end(), {"-j", std::to_string(jobs)});
    for (const char* name : {"CTEST_OUTPUT_ON_FAILURE", "CTEST_PROGRESS_OUTPUT"})
      ctest.environment[name] = std::nullopt;

    copy_costs(context_.project.build_dir, ctest.directory);
    CTestLines lines(std::move(numbered), context_.progress);
    const ProcessResult result = LaunchFolder::run_guarded(
        ctest, {.on_line = [&](std::string_view line) { lines.add(line); }, .output_limit = 2000});
    copy_costs(ctest.directory, context_.project.build_dir);
    std::error_code ignored;
    fs::remove_all(ctest.directory, ignored);
    const bool ran_none = std::ranges::all_of(shadows, [](const ShadowTest& shadow) { return shadow.status.empty(); });
    if (ran_none && result.signal == 0 && pending_interrupt() == 0) throw Error("CTest ran no test\n" + result.output);
  }

  DriverContext context_;
  std::vector<CTestEntry> entries_;
};

}  // namespace

std::unique_ptr<Driver> make_cmake_driver(const DriverContext& context) {
  return std::make_unique<CTestDriver>(context);
}

}  // namespace flakecov
